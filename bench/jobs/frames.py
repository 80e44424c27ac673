"""Whole pictures by the hybrid pipeline, beside three.js."""

import statistics
import time
from collections.abc import Iterator

import flip_evaluator
import numpy as np

from jobs.common import PICTURES, SPONZA_EYE, SPONZA_TARGET, Options, Row
from peers import run_three
from program import Arguments, commas, light_arguments, settings, write_poses

HELMET_EYE, HELMET_TARGET = (2, 0.8, 3.2), (0, 0, -0.1)
STEP = 0.05  # how far the camera moves forward each frame


def walk(frames: int) -> list[tuple[list[float], list[float]]]:
    """Eye and target for each frame of the walk along Sponza's nave, which runs along +X."""
    return [
        (np.add(SPONZA_EYE, (STEP * i, 0, 0)).tolist(), np.add(SPONZA_TARGET, (STEP * i, 0, 0)).tolist())
        for i in range(frames)
    ]


def walk_beside_peer(options: Options, variants: dict[str, Arguments], frames: int) -> Iterator[Row]:
    """Svetlo's realtime frames with each variant's settings, beside the peer's direct ones."""
    size = (1920, 1080)
    shot = options.shots["Sponza"]
    arguments: Arguments = [shot.scene, *light_arguments(shot), "--quality", "realtime"]
    arguments += ["--cameras", write_poses(PICTURES / "walk.json", walk(frames), size, shot.fov)]
    job = {"scene": shot.scene, "size": size, "fov": shot.fov, "poses": walk(frames), "sun": shot.sun}

    ours: dict[str, list[float]] = {name: [] for name in variants}
    peaks = dict.fromkeys(variants, 0)
    theirs = []
    for _ in range(options.rounds):
        # On both sides the first frame also warms up.
        for name, variant in variants.items():
            stats = options.program.render(*arguments, *variant, "--no-output")
            ours[name] += [frame["ms"] for frame in stats["frames"][1:]]
            peaks[name] = max(peaks[name], stats["peak_bytes"])
        peer = run_three({**job, "out": PICTURES / "direct_three.png"})
        theirs += peer["frames"][1:]
    their_ms = statistics.median(theirs)
    for name, variant in variants.items():
        options.program.render(*arguments, *variant, "-o", PICTURES / f"{name.replace(' ', '_')}_##.png")
        our_ms = statistics.median(ours[name])
        note = f"{peaks[name] / 1e6:.0f} MB; {peer['name']} on {peer['device']}"
        yield Row(name, f"{our_ms:.1f} ms", f"{their_ms:.0f} ms", their_ms / our_ms, note)


def direct_frame(options: Options) -> Iterator[Row]:
    return walk_beside_peer(options, {"direct frame": settings(gi="off", reflections="off", ao="off", aa="off")}, 12)


def hybrid_frame(options: Options) -> Iterator[Row]:
    return walk_beside_peer(options, {"hybrid frame": [], "hybrid frame at half scale": settings(render_scale=0.5)}, 32)


def thumbnail(options: Options) -> Iterator[Row]:
    model = options.data / "scenes/helmet/DamagedHelmet.glb"
    env = options.data / "environments/studio_small_05_1k.hdr"
    arguments: Arguments = [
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
            options.program.render(*arguments, "-o", picture)
            times.append(1000 * (time.perf_counter() - start))
        for times in theirs:
            # The peer's clock stops when its file is written, and leaves out starting the display.
            peer = run_three({**job, "out": PICTURES / "thumbnail_three.png"})
            times.append(peer["written_ms"])
    options.program.render(*arguments, "--set", "samples=1024", "-o", reference)
    _, error, _ = flip_evaluator.evaluate(str(reference), str(picture), "LDR")
    note = f"mean FLIP {error:.4f} from 1,024 samples; {peer['name']}"
    for name, our_times, their_times in zip(("thumbnail, first", "thumbnail, again"), ours, theirs, strict=True):
        our_ms, their_ms = statistics.median(our_times), statistics.median(their_times)
        yield Row(name, f"{our_ms:.0f} ms", f"{their_ms:.0f} ms", their_ms / our_ms, note)
