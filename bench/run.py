"""Times Svetlo and its peers in turn, and prints the ratios. docs/performance.md describes the jobs."""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flip_evaluator
import numpy as np

from peers import ROOT, build_ray_bench, output_of, run_three

PICTURES = ROOT / "build/bench-pictures"
SPONZA_EYE, SPONZA_TARGET, SUN = (-9, 2, -0.3), (9, 2, -0.3), (0.2, 1, 0.15)
HELMET_EYE, HELMET_TARGET = (2, 0.8, 3.2), (0, 0, -0.1)
STEP = 0.05  # how far the camera moves forward each frame


@dataclass
class Options:
    data: Path
    device: str
    rounds: int

    @property
    def sponza(self) -> Path:
        return self.data / "scenes/sponza/Sponza.gltf"


@dataclass
class Row:
    job: str
    svetlo: str
    peer: str
    ratio: float
    note: str


def commas(values: Iterable[float]) -> str:
    return ",".join(map(str, values))


def svetlo(options: Options, *arguments: str | Path) -> dict[str, Any]:
    command: list[str | Path] = [ROOT / "build/release/bin/svetlo", "render", "--device", options.device]
    stats: dict[str, Any] = json.loads(output_of([*command, "--stats", "-", *arguments]))
    return stats


def walk(frames: int) -> list[tuple[list[float], list[float]]]:
    """Eye and target for each frame of the walk along Sponza's nave, which runs along +X."""
    return [
        (np.add(SPONZA_EYE, (STEP * i, 0, 0)).tolist(), np.add(SPONZA_TARGET, (STEP * i, 0, 0)).tolist())
        for i in range(frames)
    ]


def write_walk(path: Path, frames: int, size: tuple[int, int], fov: float) -> Path:
    focal = size[1] / 2 / np.tan(np.radians(fov / 2))
    lens = {"w": size[0], "h": size[1], "fl_x": focal, "fl_y": focal, "cx": size[0] / 2, "cy": size[1] / 2}
    poses = [[[0, 0, -1, x], [0, 1, 0, y], [1, 0, 0, z], [0, 0, 0, 1]] for (x, y, z), _ in walk(frames)]
    path.write_text(json.dumps({**lens, "frames": [{"transform_matrix": pose} for pose in poses]}))
    return path


def direct_frame(options: Options) -> Iterator[Row]:
    frames, size = 12, (1920, 1080)
    arguments: list[str | Path] = [
        options.sponza,
        "--quality",
        "realtime",
        "--sun",
        commas(SUN),
        "--env",
        "0.6,0.7,0.9",
    ]
    arguments += [f"--set={key}=off" for key in ("gi", "reflections", "ao", "aa")]
    arguments += ["--cameras", write_walk(PICTURES / "walk.json", frames, size, 60)]
    job = {"scene": options.sponza, "size": size, "fov": 60, "poses": walk(frames), "sun": SUN}

    ours, theirs, peak = [], [], 0
    for _ in range(options.rounds):
        stats = svetlo(options, *arguments, "--no-output")
        peer = run_three({**job, "out": PICTURES / "direct_three.png"})
        # On both sides the first frame also warms up.
        ours += [frame["ms"] for frame in stats["frames"][1:]]
        theirs += peer["frames"][1:]
        peak = max(peak, stats["peak_bytes"])
    svetlo(options, *arguments, "-o", PICTURES / "direct_svetlo_##.png")
    our_ms, their_ms = statistics.median(ours), statistics.median(theirs)
    note = f"{peak / 1e6:.0f} MB; {peer['name']} on {peer['device']}"
    yield Row("direct frame", f"{our_ms:.1f} ms", f"{their_ms:.0f} ms", their_ms / our_ms, note)


def thumbnail(options: Options) -> Iterator[Row]:
    model = options.data / "scenes/helmet/DamagedHelmet.glb"
    env = options.data / "environments/studio_small_05_1k.hdr"
    arguments: list[str | Path] = [
        model,
        "--env",
        env,
        "--fov",
        "35",
        "--eye",
        commas(HELMET_EYE),
        "--target",
        commas(HELMET_TARGET),
    ]
    job = {"scene": model, "env": env, "size": (1024, 1024), "fov": 35, "poses": [(HELMET_EYE, HELMET_TARGET)]}
    picture, reference = PICTURES / "thumbnail_svetlo.png", PICTURES / "thumbnail_1024_samples.png"

    # Each turn is two runs. Under a hypervisor that takes back idle memory, the first pays to get it again.
    ours: tuple[list[float], list[float]] = ([], [])
    theirs: tuple[list[float], list[float]] = ([], [])
    for _ in range(options.rounds):
        for times in ours:
            start = time.perf_counter()
            svetlo(options, *arguments, "-o", picture)
            times.append(1000 * (time.perf_counter() - start))
        for times in theirs:
            # The peer's clock stops when its file is written, and leaves out starting the display.
            peer = run_three({**job, "out": PICTURES / "thumbnail_three.png"})
            times.append(peer["written_ms"])
    svetlo(options, *arguments, "--set", "samples=1024", "-o", reference)
    _, error, _ = flip_evaluator.evaluate(str(reference), str(picture), "LDR")
    note = f"mean FLIP {error:.4f} from 1,024 samples; {peer['name']}"
    for name, our_times, their_times in zip(("thumbnail, first", "thumbnail, again"), ours, theirs, strict=True):
        our_ms, their_ms = statistics.median(our_times), statistics.median(their_times)
        yield Row(name, f"{our_ms:.0f} ms", f"{their_ms:.0f} ms", their_ms / our_ms, note)


def rays(options: Options) -> Iterator[Row]:
    view = [commas(SPONZA_EYE), commas(SPONZA_TARGET), "60", commas(SUN)]
    for line in output_of([build_ray_bench(), options.sponza, *view, *options.device.split(":")[1:]]).splitlines():
        result = json.loads(line)
        if result["job"] == "build":
            job, detail = "BVH build", f"{result['svetlo_bytes']:.0f} and {result['peer_bytes']:.0f} bytes a triangle"
        else:
            job, detail = f"{result['job']} rays", f"{result['svetlo_hits']} and {result['peer_hits']} hits"
        ours, theirs = result["svetlo"], result["peer"]
        yield Row(job, f"{ours:.1f} M/s", f"{theirs:.1f} M/s", ours / theirs, f"{detail}; {result['peer_name']}")


JOBS: dict[str, Callable[[Options], Iterator[Row]]] = {"direct": direct_frame, "thumbnail": thumbnail, "rays": rays}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; default: all")
    parser.add_argument(
        "--data", type=Path, default=ROOT.parent / "shared/data", help="holds scenes/ and environments/"
    )
    parser.add_argument("--device", default="cpu", help="such as cpu:avx2")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each side")
    arguments = parser.parse_args()
    options = Options(arguments.data.resolve(), arguments.device, arguments.rounds)
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"no job is called {', '.join(unknown)}")
    if not options.sponza.exists():
        parser.error(f"{options.sponza} is missing; docs/performance.md lists the files that --data needs")

    PICTURES.mkdir(parents=True, exist_ok=True)
    print(f"{'job':<18}{'Svetlo':>12}{'peer':>12}{'ratio':>8}")
    for name in arguments.jobs or JOBS:
        for row in JOBS[name](options):
            print(f"{row.job:<18}{row.svetlo:>12}{row.peer:>12}{row.ratio:>7.1f}x  {row.note}", flush=True)
    print(f"Both sides' pictures are in {PICTURES}.")


if __name__ == "__main__":
    main()
