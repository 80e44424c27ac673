"""What the jobs take and give, and the scenes that they share."""

from dataclasses import dataclass
from pathlib import Path

from peers import ROOT
from program import Program
from tracers.shot import Shot

PICTURES = ROOT / "build/bench-pictures"
SPONZA_EYE, SPONZA_TARGET, SUN = (-9, 2, -0.3), (9, 2, -0.3), (0.2, 1, 0.15)


@dataclass
class Options:
    program: Program
    data: Path
    rounds: int
    path_size: tuple[int, int]
    path_samples: int
    load_triangles: int
    load_formats: list[str]

    @property
    def shots(self) -> dict[str, Shot]:
        sponza, kitchen = (str(self.data / "scenes" / file) for file in ("sponza/Sponza.gltf", "kitchen/kitchen.glb"))
        return {
            "Sponza": Shot(sponza, SPONZA_EYE, SPONZA_TARGET, 60, environment=(0.6, 0.7, 0.9), sun=SUN),
            "kitchen": Shot(kitchen, (1.211, 1.8048, 3.8524), (-1.2617, 1.5696, -1.2157), 35.98),  # the file's camera
        }


@dataclass
class Row:
    job: str
    svetlo: str
    peer: str
    ratio: float
    note: str
