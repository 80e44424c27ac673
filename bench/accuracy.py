"""Measures the hybrid pipeline against the converged path tracer. docs/accuracy.md describes it."""

from dataclasses import dataclass, replace
from pathlib import Path

import flip_evaluator
import numpy as np

from peers import ROOT
from pictures import Cell, block_means, luminance, preview, sheet
from program import (
    Arguments,
    Program,
    chosen,
    light_arguments,
    parser_for,
    program_of,
    settings,
    shot_arguments,
    write_poses,
)
from tracers.shot import Floats, Shot

OUT = ROOT / "build/accuracy"
BLOCK = 16
SETTLING_FRAMES = 48
TIMINGS = 3


@dataclass(frozen=True)
class View:
    shot: Shot  # its files are relative to the data
    size: tuple[int, int] = (640, 360)
    reference_samples: int = 768

    def under(self, data: Path) -> Shot:
        sky = self.shot.environment
        return replace(
            self.shot, scene=str(data / self.shot.scene), environment=str(data / sky) if isinstance(sky, str) else sky
        )


# No constant of the renderer was chosen by these views.
VIEWS = {
    "cornell-box": View(Shot("scenes/cornell-box/cornell-box.glb", (0.5, 1.3, 3.2), (-0.1, 0.9, 0), 36), (512, 512)),
    "sponza": View(
        Shot("scenes/sponza/Sponza.gltf", (7, 1.7, 0.9), (-3, 3, -1.8), 60, (0.6, 0.7, 0.9), sun=(-0.3, 1, 0.2))
    ),
    "living-room": View(Shot("scenes/living-room/living-room.glb", (4.2, 1.5, -3.4), (1.2, 0.9, -0.6), 60, (6, 6, 6))),
    "kitchen": View(Shot("scenes/kitchen/kitchen.glb", (0.9, 1.6, 1.2), (-2.2, 1.1, -0.4), 50)),
    "forest": View(
        Shot("scenes/forest/forest.glb", (-18, 2.5, 38), (6, 5, 8), 55, "environments/noon_grass_1k.hdr"),
        reference_samples=256,
    ),
    "helmet": View(
        Shot(
            "scenes/helmet/DamagedHelmet.glb",
            (-2.2, 0.5, 2.4),
            (0, 0, -0.1),
            38,
            "environments/spruit_sunrise_1k_HDR.hdr",
        ),
        (640, 640),
    ),
}


def radiance(path: Path) -> Floats:
    picture: Floats = np.load(path)["hdr"][..., :3]
    return picture


def render(program: Program, name: str, *arguments: str | Path, timings: int = 1) -> tuple[Floats, float]:
    """The picture, and the least of the frame's milliseconds."""
    path = OUT / f"{name}.npz"
    times = [program.render(*arguments, "--aov=hdr", "-o", path)["frames"][0]["ms"] for _ in range(timings)]
    return radiance(path), min(times)


def reference(program: Program, name: str, shot: Shot, view: View) -> Floats:
    """It takes minutes, and so is kept."""
    if not (path := OUT / f"{name}_reference.npz").exists():
        plain = settings(pipeline="path", samples=view.reference_samples, denoiser="off", seed=1)
        program.render(*shot_arguments(shot, view.size), *plain, "--aov=hdr", "-o", path)
    return radiance(path)


def settled(program: Program, shot: Shot, size: tuple[int, int]) -> Floats:
    poses = write_poses(OUT / "still.json", [(shot.eye, shot.target)] * SETTLING_FRAMES, size, shot.fov)
    arguments: Arguments = [shot.scene, *light_arguments(shot), "--cameras", poses, "--quality=realtime", "--aov=hdr"]
    program.render(*arguments, "-o", OUT / "realtime_##.npz")
    picture = radiance(OUT / f"realtime_{SETTLING_FRAMES - 1}.npz")
    for path in OUT.glob("realtime_*.npz"):
        path.unlink()
    return picture


def paths_in(program: Program, name: str, shot: Arguments, ms: float) -> tuple[Floats, float, int]:
    """With the fewest samples that take at least as long, denoising included."""
    samples = 1
    while True:
        picture, taken = render(program, name, *shot, *settings(pipeline="path", samples=samples), timings=TIMINGS)
        if taken >= ms:
            return picture, taken, samples
        samples = max(samples + 1, int(samples * ms / taken))


def errors(picture: Floats, truth: Floats) -> str:
    """Of the mean luminance, and of the blocks': their mean and 95th percentile."""
    ours, theirs = (block_means(luminance(rgb), BLOCK) for rgb in (picture, truth))
    relative = np.abs(ours - theirs)[theirs > 0] / theirs[theirs > 0]
    mean = luminance(picture).mean() / luminance(truth).mean() - 1
    return f"{mean:+.1%} | {relative.mean():.1%} | {np.percentile(relative, 95):.1%}"


def flip(picture: Floats, truth: Floats, exposure: float) -> float:
    reference, test = (np.asarray(preview(rgb, exposure), dtype=np.float32) / 255 for rgb in (truth, picture))
    return float(flip_evaluator.evaluate(reference, test, "LDR")[1])


def measure(program: Program, name: str, shot: Shot, view: View) -> list[Cell]:
    truth = reference(program, name, shot, view)
    arguments = shot_arguments(shot, view.size)
    high, ms = render(program, f"{name}_high", *arguments, timings=TIMINGS)
    realtime = settled(program, shot, view.size)
    paths, path_ms, samples = paths_in(program, f"{name}_paths", arguments, ms)
    exposure = 0.25 / float(np.median(luminance(truth)[luminance(truth) > 0]))
    flips = f"{flip(high, truth, exposure):.3f} in {ms:.0f} ms | {flip(paths, truth, exposure):.3f} in {path_ms:.0f} ms"
    print(f"| {name} | {errors(high, truth)} | {errors(realtime, truth)} | {flips} |", flush=True)
    pictures = {"high": high, "realtime": realtime, f"{samples} paths, denoised": paths, "reference": truth}
    return [(f"{name}: {label}", preview(picture, exposure)) for label, picture in pictures.items()]


def main() -> None:
    parser = parser_for("accuracy", __doc__)
    parser.add_argument("views", nargs="*", help=f"of {', '.join(VIEWS)}; default: all")
    arguments = parser.parse_args()
    names = chosen(parser, arguments.views, VIEWS)
    program = program_of(arguments)
    OUT.mkdir(parents=True, exist_ok=True)
    print("| view | high: mean | blocks | 95th | realtime: mean | blocks | 95th | FLIP of high | of paths |")
    for name in names:
        cells = measure(program, name, VIEWS[name].under(arguments.data), VIEWS[name])
        sheet([cells[:2], cells[2:]]).save(OUT / f"{name}.png")
    print(f"The pictures are in {OUT}.")


if __name__ == "__main__":
    main()
