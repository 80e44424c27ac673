"""Renders Khronos's glTF render-fidelity scenarios, and sets them beside other renderers' goldens."""

import itertools
import json
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import flip_evaluator
import numpy as np
from PIL import Image

from peers import ROOT
from pictures import Cell, row_height, sheet, to_image
from program import Arguments, Program, RenderError, chosen, parser_for, program_of, settings, shot_arguments
from tracers.gltf import Json
from tracers.shot import Shot

OUT = ROOT / "build/fidelity"
PIPELINES = ("path", "hybrid")
GOLDENS = {
    "blender-cycles": "Cycles",
    "stellar": "STELLAR",
    "three-gpu-pathtracer": "three path tracer",
    "gltf-sample-viewer": "Sample Viewer",
    "model-viewer": "model-viewer",
    "filament": "Filament",
}
PURE_GAMMA = {"blender-cycles", "stellar"}  # encoded by a power of 1/2.2, not by sRGB's curve
REFUSALS = {3, 6}  # the exit statuses for a bad input and for a stated limit
BACKDROP = (110, 110, 110, 255)
PAGE, COLUMNS = 1600, 4
CELL = PAGE // COLUMNS - 4


class UnsupportedError(Exception):
    """Svetlo cannot draw the scenario's model yet."""


@dataclass
class Options:
    program: Program
    folder: Path
    samples: int
    supersampling: int
    settings: Arguments


def render(options: Options, scenario: Json, pipeline: str) -> tuple[Image.Image, list[str]]:
    """The picture, tone mapped and then scaled to the goldens' size as they were, and the program's warnings."""
    model, environment = (str(options.folder / scenario[key]) for key in ("model", "environment"))
    # The scenario's own target may be at the eye.
    target = np.add(scenario["eye"], np.multiply(scenario["forward"], scenario["orbit"]["radius"] or 1)).tolist()
    shot = Shot(model, scenario["eye"], target, scenario["verticalFoV"], environment)
    width, height = (side * options.supersampling for side in scenario["goldenSize"])
    out = OUT / f"{scenario['name']}_{pipeline}.png"
    arguments = [*shot_arguments(shot, (width, height)), f"--pipeline={pipeline}", "-o", out]
    arguments.append(f"--background={'env' if scenario['renderSkybox'] else 'transparent'}")
    arguments += [*settings(tonemap="aces", exposure=0, samples=options.samples), *options.settings]
    try:
        messages = options.program.render(*arguments)["messages"]
    except RenderError as error:
        if error.status not in REFUSALS:
            raise
        raise UnsupportedError(str(error).rpartition(f"{Path(model).name}: ")[2]) from error
    warnings = [message.partition("warning: ")[2] for message in messages if "warning: " in message]
    return Image.open(out).convert("RGBA").resize(scenario["goldenSize"], Image.Resampling.LANCZOS), warnings


def read_golden(path: Path, renderer: str) -> Image.Image:
    """In sRGB, whatever the renderer wrote."""
    image = Image.open(path).convert("RGBA")
    if renderer not in PURE_GAMMA:
        return image
    values = np.asarray(image) / 255
    linear = values[..., :3] ** 2.2
    values[..., :3] = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return to_image(values)


def flattened(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, BACKDROP), image).convert("RGB")


def mean_flip(reference: Image.Image, test: Image.Image) -> float:
    """Over the pixels that either picture covers wholly: renderers differ in how they tone map partly covered ones.

    Halving the pictures hides the goldens' lossy compression.
    """
    pair = reference.reduce(2), test.reduce(2)
    errors, _, _ = flip_evaluator.evaluate(
        *(np.asarray(flattened(image), "f4") / 255 for image in pair), "LDR", applyMagma=False
    )
    covered = np.maximum(*(np.asarray(image)[..., 3] for image in pair)) == 255
    return float(errors[covered].mean() if covered.any() else errors.mean())


def table_rows(name: str, ours: dict[str, Image.Image], goldens: dict[str, Image.Image]) -> Iterator[list[str]]:
    spread = sorted(mean_flip(*pair) for pair in itertools.combinations(goldens.values(), 2))
    among_goldens = f"{spread[0]:.3f}, {statistics.median(spread):.3f}, {spread[-1]:.3f}"
    for pipeline, picture in ours.items():
        errors = [f"{mean_flip(goldens[key], picture):.3f}" if key in goldens else "" for key in GOLDENS]
        yield [name, pipeline, *errors, among_goldens]
        name = among_goldens = ""


def sheet_rows(name: str, ours: dict[str, Image.Image], goldens: dict[str, Image.Image]) -> list[list[Cell]]:
    images = {f"{name}: Svetlo {pipeline}": picture for pipeline, picture in ours.items()}
    images |= {GOLDENS[key]: picture for key, picture in goldens.items()}
    cells: list[Cell] = []
    for label, image in images.items():
        small = flattened(image)
        small.thumbnail((CELL, CELL - 30), Image.Resampling.LANCZOS)  # two square scenarios fill a page
        cells.append((label, small))
    return [cells[i : i + COLUMNS] for i in range(0, len(cells), COLUMNS)]


def write_pages(scenarios: list[list[list[Cell]]]) -> None:
    pages: list[list[list[Cell]]] = []
    for rows in scenarios:
        if not pages or sum(map(row_height, pages[-1] + rows)) > PAGE:
            pages.append([])
        pages[-1] += rows
    for stale in OUT.glob("sheet_*.png"):
        stale.unlink()
    for number, rows in enumerate(pages, 1):
        sheet(rows).save(OUT / f"sheet_{number:02}.png")


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = parser_for("fidelity", __doc__)
    parser.add_argument("scenarios", nargs="*", help="names in fidelity/scenarios.json; default: all")
    parser.add_argument("--samples", type=int, default=8, help="for each rendered pixel")
    parser.add_argument("--supersampling", type=int, default=2, help="rendered pixels across one of a golden's")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for both pipelines")
    arguments = parser.parse_args()
    index = arguments.data / "fidelity/scenarios.json"
    if not index.exists():
        parser.error(f"{index} is missing")
    scenarios = {scenario["name"]: scenario for scenario in json.loads(index.read_text())}
    names = chosen(parser, arguments.scenarios, scenarios)
    extra: Arguments = [f"--set={setting}" for setting in arguments.set]
    options = Options(program_of(arguments), index.parent, arguments.samples, arguments.supersampling, extra)

    OUT.mkdir(parents=True, exist_ok=True)
    heading = ["scenario", "Svetlo", *GOLDENS.values(), "among goldens: least, median, most"]
    print_row(heading)
    print_row(["---"] * len(heading))
    sheets, notes, failed = [], [], []
    for name in names:
        scenario = scenarios[name]
        try:
            renders = {pipeline: render(options, scenario, pipeline) for pipeline in PIPELINES}
        except UnsupportedError as reason:
            notes.append(f"{name} is skipped: {reason}")
            continue
        except RenderError as error:
            failed.append(f"{name} failed: {error}")
            continue
        ours = {pipeline: picture for pipeline, (picture, _) in renders.items()}
        files = scenario["goldens"]
        goldens = {key: read_golden(options.folder / files[key], key) for key in GOLDENS if key in files}
        for row in table_rows(name, ours, goldens):
            print_row(row)
        sheets.append(sheet_rows(name, ours, goldens))
        warnings = dict.fromkeys(warning for _, warnings in renders.values() for warning in warnings)
        notes += [f"{name}: {note}" for note in (*warnings, scenario.get("note")) if note]

    write_pages(sheets)
    print("", *(f"- {note}" for note in notes), sep="\n")
    print(f"The contact sheets and the full-size pictures are in {OUT}.", file=sys.stderr)
    if failed:
        sys.exit("\n".join(failed))


if __name__ == "__main__":
    main()
