"""From a file in the page cache to a mesh in memory, beside the faster of trimesh and f3d."""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jobs.common import Options, Row
from jobs.load_files import FORMATS, file_of
from peers import PEERS, ROOT, output_of, python_with

FILES = ROOT / "build/bench-models"
SMALL = 10_000
LARGE = 5_000_000
UNREAD = {("trimesh", "FBX")}
# It is the slower peer for these, and a large 3MF file takes it past 20 GB.
UNREAD_IF_LARGE = {("trimesh", "3MF"), ("trimesh", "COLLADA")}


def load_bench(options: Options) -> Path:
    """It lies beside the program, and is built there."""
    folder = options.program.path.parent
    output_of(["cmake", "--build", folder.parent, "--target", "load_bench"])
    return folder / "load_bench"


def measure(command: list[str | Path], loads: int) -> dict[str, Any]:
    """The median of so many loads in one process, after one that warms it up."""
    result: dict[str, Any] = json.loads(output_of([*command, str(loads + 1)]).splitlines()[-1])
    return {**result, "ms": statistics.median(result["ms"][1:])}


def load(options: Options) -> Iterator[Row]:
    ours = load_bench(options)
    python_with(PEERS / "loaders", "f3d")
    python = python_with(PEERS / "loaders", "trimesh", "lxml", "networkx", "pillow", "pycollada")
    sizes = sorted({SMALL, max(SMALL, options.load_triangles // 10), options.load_triangles})
    for name in options.load_formats or FORMATS:
        for triangles in sizes:
            path = file_of(name, triangles, FILES)
            loads = options.rounds * (4 if triangles == SMALL else 1)
            own = measure([ours, path, str(options.program.threads)], loads)
            peers = [
                # A slow peer takes minutes over the largest files, beside which the noise is nothing.
                measure([python, ROOT / "bench/jobs/load_peer.py", peer, path], loads if triangles < LARGE else 1)
                for peer in ("trimesh", "f3d")
                if (peer, name) not in UNREAD | (UNREAD_IF_LARGE if triangles >= LARGE else set())
            ]
            if any(peer["triangles"] not in (None, own["triangles"]) for peer in peers):
                sys.exit(f"The programs find different numbers of triangles in {path}.")
            best = min(peer["ms"] for peer in peers)
            speed, each = path.stat().st_size / 1e3 / own["ms"], 1e6 * own["ms"] / own["triangles"]
            rates = f"{speed:.0f} MB/s, {each:.0f} ns a triangle"
            note = "; ".join([rates, *(f"{peer['name']} {peer['ms']:.2f} ms" for peer in peers)])
            yield Row(
                f"{name}, {triangles:,} triangles", f"{own['ms']:.2f} ms", f"{best:.2f} ms", best / own["ms"], note
            )
