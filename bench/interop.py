"""Checks that OpenCV, the OpenEXR module and pycocotools open what Svetlo writes, and find the right values in it."""

import contextlib
import io
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2  # type: ignore[import-not-found]
import numpy as np
import OpenEXR  # type: ignore[import-not-found]
from numpy.typing import NDArray
from pycocotools import mask as coco_masks  # type: ignore[import-untyped]
from pycocotools.coco import COCO  # type: ignore[import-untyped]

from peers import ROOT
from program import Program, commas, parser_for, program_of
from scene_writer import SceneWriter, box_faces, lambert, quad
from tracers.shot import pose

Array = NDArray[Any]
Arrays = dict[str, Array]

OUT = ROOT / "build/interop"
WIDTH, HEIGHT = 160, 120
EYE, TARGET = (1.5, 1.6, 3.0), (0.0, 0.3, 0.0)
K = np.array([[150, 0, 83.25], [0, 141, 55.5], [0, 0, 1]])
PIXEL_TOLERANCE = 0.01
MOVING = box_faces((-0.5, 0.4, 0.4), (0.4, 0.4, 0.4), 20)
STEP = np.array([0.0625, 0.03125, 0])  # how far those faces go in a frame
QUADS = np.vstack([*MOVING, *box_faces((0.4, 0.6, -0.7), (0.5, 0.6, 0.3), -15), quad((0, 0, 0), (3, 0, 0), (0, 0, -3))])
MATTES = {"instance_matte": "CryptoObject", "material_matte": "CryptoMaterial"}
# The channels of each output in an EXR that holds several.
CHANNELS = {
    "hdr": list("RGBA"),
    "depth": ["Z"],
    **{name: [name] for name in ("distance", "instance", "material", "label")},
    **{name: [f"{name}.{axis}" for axis in "XYZ"] for name in ("position", "normal", "camera_normal")},
    **{name: [f"{name}.X", f"{name}.Y"] for name in ("flow", "backward_flow")},
    "albedo": ["albedo.R", "albedo.G", "albedo.B"],
    "uv": ["uv.U", "uv.V"],
}
EVERY_OUTPUT = ["color", *CHANNELS, *MATTES]


@dataclass
class Finding:
    what: str
    error: float
    limit: float = 0


@dataclass
class Lens:
    name: str
    coefficients: tuple[float, ...] = ()
    is_fisheye: bool = False

    def arguments(self) -> list[str]:
        numbers = [K[0, 0], K[1, 1], K[0, 2], K[1, 2], *self.coefficients]
        return [f"--intrinsics={commas(numbers)}", *(["--fisheye"] if self.is_fisheye else [])]

    def project(self, points: Array, camera_from_world: Array) -> Array:
        turn, shift = cv2.Rodrigues(camera_from_world[:3, :3])[0], camera_from_world[:3, 3].copy()
        project = cv2.fisheye.projectPoints if self.is_fisheye else cv2.projectPoints
        coefficients = np.array(self.coefficients or (0, 0, 0, 0), float)
        return np.reshape(project(points[:, None], turn, shift, K, coefficients)[0], (-1, 2))

    def rays(self, pixels: Array) -> Array:
        """In OpenCV's camera space, with z = 1."""
        coefficients, stop = np.array(self.coefficients or (0, 0, 0, 0), float), (cv2.TERM_CRITERIA_COUNT, 100, 0)
        if self.is_fisheye:
            flat = cv2.fisheye.undistortPoints(pixels[:, None], K, coefficients, criteria=stop)
        else:
            flat = cv2.undistortPointsIter(pixels[:, None], K, coefficients, np.eye(3), np.eye(3), stop)
        return np.column_stack([flat[:, 0], np.ones(len(pixels))])


PINHOLE = Lens("pinhole")
LENSES = [
    PINHOLE,
    Lens("distorted", (-0.2, 0.05, 0.004, -0.003, 0.01, 0.03, -0.01, 0.002)),
    Lens("fisheye", (-0.03, 0.01, -0.004, 0.001), is_fisheye=True),
]


class MovingSceneWriter(SceneWriter):
    def slide(self, nodes: Iterable[int], end: Array, seconds: float) -> None:
        times, places = np.array([[0], [seconds]], "f4"), np.array([np.zeros(3), end], "f4")
        sampler = {"input": self._accessor(times), "output": self._accessor(places)}
        channels = [{"sampler": 0, "target": {"node": node, "path": "translation"}} for node in nodes]
        self._append("animations", {"samplers": [sampler], "channels": channels})


def write_scene() -> str:
    """Each quad is an instance, so `instance` and `uv` name a point of the mesh with no help from the camera."""
    writer, random = MovingSceneWriter(), np.random.default_rng(1)
    for corners in QUADS:
        writer.add(corners[None], lambert((1, 1, 1)), random.integers(40, 250, (2, 2, 3)).astype("u1"))
    writer.slide(range(len(MOVING)), 4 * STEP, seconds=4)
    return writer.write(OUT / "scene")


@dataclass
class Studio:
    program: Program
    scene: str

    def render(self, pattern: str, outputs: list[str], *more: str, lens: Lens = PINHOLE) -> None:
        """The camera goes round while a box moves."""
        camera = [f"--eye={commas(EYE)}", f"--target={commas(TARGET)}", "--turntable=180", *lens.arguments()]
        files = [f"--size={WIDTH}x{HEIGHT}", f"--output={OUT / pattern}", f"--aov={','.join(outputs)}"]
        self.program.render(self.scene, *camera, *files, "--animation=0", "--fps=1", "--frames=1", *more)

    def arrays(self, lens: Lens) -> list[tuple[Arrays, Array]]:
        """Frames 0 to 2, each with the pose that NeRF's file gives, as OpenCV has it."""
        self.render(f"{lens.name}/{{frame}}.npz", EVERY_OUTPUT, "--frames=0-2", "--write-cameras=nerf", lens=lens)
        frames = read_json(OUT / lens.name / "transforms.json")["frames"]
        return [
            (dict(np.load(OUT / lens.name / frame["file_path"])), opencv_pose(np.array(frame["transform_matrix"])))
            for frame in frames
        ]


def read_json(path: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(path.read_text())
    return document


def opencv_pose(world_from_gl_camera: Array) -> Array:
    return np.linalg.inv(world_from_gl_camera @ np.diag([1, -1, -1, 1]))


def worst(found: Array, expected: Array | float) -> float:
    return float(np.abs(np.asarray(found, float) - expected).max())


def covered_pixels(frame: Arrays) -> Array:
    return np.argwhere(frame["instance"] > 0)[:, ::-1].astype(float)


def mesh_points(frame: Arrays, number: int) -> Array:
    """What each covered pixel shows, where it is in frame `number`."""
    covered = frame["instance"] > 0
    index, uv = frame["instance"][covered] - 1, frame["uv"][covered].astype(float)
    origin, along_u, along_v = (QUADS[index, corner] for corner in (3, 2, 0))
    at_rest = origin + uv[:, :1] * (along_u - origin) + uv[:, 1:] * (along_v - origin)
    return np.asarray(at_rest + np.outer(index < len(MOVING), number * STEP))


def warp_error(frame: Arrays, other: Arrays, flow: Array) -> float:
    """The mean difference between `uv` and the other frame's, fetched along the flow, away from edges."""
    places = (np.indices((HEIGHT, WIDTH))[::-1].transpose(1, 2, 0) + flow).astype("f4")
    is_same = frame["instance"] > 0
    for offset in ((0, 0), (0, 1), (1, 0), (1, 1)):
        beside = np.floor(places) + np.array(offset, "f4")
        is_same &= cv2.remap(other["instance"].astype("f4"), beside, None, cv2.INTER_NEAREST) == frame["instance"]
    if is_same.sum() < 0.8 * (frame["instance"] > 0).sum():
        return np.inf
    return float(np.abs(cv2.remap(other["uv"], places, None, cv2.INTER_LINEAR) - frame["uv"])[is_same].mean())


def check_geometry(lens: Lens, frames: list[tuple[Arrays, Array]]) -> Iterator[Finding]:
    yield Finding(f"{lens.name}: NeRF's pose", worst(frames[0][1], opencv_pose(pose(EYE, TARGET))), 1e-9)
    frame, camera = frames[1]
    covered, pixels, points = frame["instance"] > 0, covered_pixels(frame), mesh_points(frame, 1)
    landing = worst(lens.project(points, camera), pixels)
    yield Finding(f"{lens.name}: points land on their pixels", landing, PIXEL_TOLERANCE)

    rays = lens.rays(pixels)
    in_camera = rays * frame["depth"][covered, None]
    unprojected = (in_camera - camera[:3, 3]) @ camera[:3, :3]
    yield Finding(f"{lens.name}: depth unprojects onto the mesh", worst(unprojected, points), 2e-4)
    yield Finding(f"{lens.name}: position is on the mesh", worst(frame["position"][covered], points), 2e-4)
    distances = np.linalg.norm(in_camera, axis=1)
    yield Finding(f"{lens.name}: distance", worst(frame["distance"][covered], distances), 2e-4)

    for name, number in (("flow", 2), ("backward_flow", 0)):
        other, other_camera = frames[number]
        expected = lens.project(mesh_points(frame, number), other_camera) - pixels
        yield Finding(f"{lens.name}: {name} in pixels", worst(frame[name][covered], expected), PIXEL_TOLERANCE)
        # OpenCV interpolates in 32nds of a pixel. Half a pixel's error would be many times the limit.
        yield Finding(f"{lens.name}: {name} warps uv, in the mean", warp_error(frame, other, frame[name]), 3e-4)


def check_cryptomatte(header: dict[str, Any], channels: Arrays, matte: Array, layer: str) -> Iterator[Finding]:
    key = next(name.removesuffix("name") for name, value in header.items() if isinstance(value, str) and value == layer)
    bits = [0, *(int(digits, 16) for digits in json.loads(header[f"{key}manifest"]).values())]
    ranks = np.dstack([channels[f"{layer}{pair:02}.{letter}"] for pair in range(3) for letter in "RGBA"])
    yield Finding(f"OpenEXR: {layer} has an id for each quad", abs(len(set(bits)) - 1 - len(QUADS)))
    yield Finding(
        f"OpenEXR: {layer}'s ids", worst(ranks.view("u4")[..., ::2], np.take(bits, matte[..., ::2].astype(int)))
    )
    yield Finding(f"OpenEXR: {layer}'s coverage", worst(ranks[..., 1::2], matte[..., 1::2]))


def check_openexr(studio: Studio, frame: Arrays) -> Iterator[Finding]:
    studio.render("all.exr", EVERY_OUTPUT)
    file = OpenEXR.File(str(OUT / "all.exr"), separate_channels=True)
    header, channels = file.header(), {name: channel.pixels for name, channel in file.channels().items()}
    errors = [
        worst(np.dstack([channels[c] for c in names]), np.atleast_3d(frame[name])) for name, names in CHANNELS.items()
    ]
    yield Finding("OpenEXR: every channel", max(errors))
    for name, layer in MATTES.items():
        yield from check_cryptomatte(header, channels, frame[name], layer)

    points = np.insert(mesh_points(frame, 1), 3, 1, axis=1)
    ndc = points @ header["worldToNDC"]
    landing = worst(ndc[:, :2] / ndc[:, 3:] * (WIDTH, HEIGHT) - 0.5, covered_pixels(frame))
    yield Finding("OpenEXR: worldToNDC in pixels", landing, PIXEL_TOLERANCE)
    depths = (points @ header["worldToCamera"])[:, 2]
    yield Finding("OpenEXR: worldToCamera", worst(depths, frame["depth"][frame["instance"] > 0]), 2e-4)


def imread(name: str) -> Array:
    """With its channels in the file's order."""
    picture = cv2.imread(str(OUT / name), cv2.IMREAD_UNCHANGED)
    if picture is None:
        sys.exit(f"OpenCV cannot open {OUT / name}")
    return picture if picture.ndim == 2 else np.dstack([picture[..., 2::-1], picture[..., 3:]])


def check_opencv(studio: Studio, frame: Arrays) -> Iterator[Finding]:
    studio.render("{aov}.exr", EVERY_OUTPUT)
    pictures = {name: np.atleast_3d(imread(f"{name}.exr")) for name in EVERY_OUTPUT}
    errors = [worst(pictures[name][..., : len(names)], np.atleast_3d(frame[name])) for name, names in CHANNELS.items()]
    yield Finding("OpenCV: an EXR of each output", max(errors))

    albedo, covered = frame["albedo"], frame["instance"][..., None] > 0
    codes = {
        "color": frame["color"],
        "albedo": 255 * np.where(albedo <= 0.0031308, 12.92 * albedo, 1.055 * albedo ** (1 / 2.4) - 0.055),
        "uv": np.insert(frame["uv"] * 65535.0, 2, 0, axis=2),
        **{name: frame[name] for name in ("instance", "material", "label")},
        **{name: frame[name] * 1000.0 for name in ("depth", "distance")},
        **{name: (frame[name] + 1) * 127.5 * covered for name in ("normal", "camera_normal")},
        **{name: np.insert(frame[name] * 64.0 + 32768, 2, 1, axis=2) for name in ("flow", "backward_flow")},
    }
    studio.render("{aov}.png", list(codes))
    errors = [worst(imread(f"{name}.png"), expected) for name, expected in codes.items()]
    yield Finding("OpenCV: a PNG of each output, in steps", max(errors), 0.56)

    studio.render("a.flo", ["flow"], *(f"--aov-output=color={OUT / name}" for name in ("a.jpg", "a.webp")))
    yield Finding("OpenCV: .flo", worst(cv2.readOpticalFlow(str(OUT / "a.flo")), frame["flow"]))
    for name in ("a.jpg", "a.webp"):
        mean = np.abs(over_white(imread(name)) - over_white(frame["color"])).mean()
        yield Finding(f"OpenCV: {name[1:]}, mean of 255", float(mean), 2)
    yield Finding("OpenCV: .webp's alpha", worst(imread("a.webp")[..., 3], frame["color"][..., 3]))


def over_white(picture: Array) -> Array:
    alpha = picture[..., 3:] / 255 if picture.shape[2] == 4 else 1.0
    return np.asarray(picture[..., :3] * alpha + 255 * (1 - alpha))


def check_coco(path: Path, frame: Arrays) -> Iterator[Finding]:
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO(str(path))
    ids, errors = np.zeros((HEIGHT, WIDTH)), [0.0]
    for annotation in coco.loadAnns(coco.getAnnIds(imgIds=1)):
        ids += coco.annToMask(annotation) * annotation["instance_range"][0]
        runs = annotation["segmentation"]
        errors.append(worst(coco_masks.toBbox(runs), annotation["bbox"]))
        errors.append(worst(coco_masks.area(runs), annotation["area"]))
    yield Finding("pycocotools: the masks add up to `instance`", worst(ids, frame["instance"]))
    yield Finding("pycocotools: boxes and areas", max(errors))


def check_bop(folder: str, frame: Arrays) -> Iterator[Finding]:
    camera, poses, infos = (read_json(OUT / folder / f"scene_{kind}.json")["1"] for kind in ("camera", "gt", "gt_info"))
    millimetres = imread(f"{folder}/depth/000001.png") * camera["depth_scale"]
    yield Finding("BOP: depth in millimetres", worst(millimetres, frame["depth"] * 1000.0), 0.26)
    points, pixels, ids = mesh_points(frame, 0), covered_pixels(frame), frame["instance"][frame["instance"] > 0]
    landings, masks, counts = [], [], []
    for index, (placing, info) in enumerate(zip(poses, infos, strict=True)):
        whole, visible = (imread(f"{folder}/{kind}/000001_{index:06}.png") > 0 for kind in ("mask", "mask_visib"))
        masks += [worst(visible, frame["instance"] == index + 1), worst(visible & ~whole, 0)]
        counts += [abs(info["px_count_visib"] - visible.sum()), abs(info["px_count_valid"] - whole.sum())]
        if visible.any():
            in_camera = (
                1000 * points[ids == index + 1] @ np.reshape(placing["cam_R_m2c"], (3, 3)).T + placing["cam_t_m2c"]
            )
            projected = in_camera @ np.reshape(camera["cam_K"], (3, 3)).T
            landings.append(worst(projected[:, :2] / projected[:, 2:], pixels[ids == index + 1]))
    yield Finding("BOP: poses put the models on their pixels", max(landings), PIXEL_TOLERANCE)
    yield Finding("BOP: visible masks equal `instance`, within the whole", max(masks))
    yield Finding("BOP: counts of pixels", max(counts))


def check_all(studio: Studio) -> Iterator[Finding]:
    sequences = {lens.name: studio.arrays(lens) for lens in LENSES}
    for lens in LENSES:
        yield from check_geometry(lens, sequences[lens.name])
    frame = sequences[PINHOLE.name][1][0]
    yield from check_openexr(studio, frame)
    yield from check_opencv(studio, frame)
    depth = [f"--aov-output=depth={OUT}/bop/depth/{{frame:06}}.png", "--depth-unit=0.0005"]
    studio.render("bop/rgb/{frame:06}.jpg", ["color"], "--annotations=coco,bop", *depth)
    yield from check_coco(OUT / "bop/coco.json", frame)
    yield from check_bop("bop", frame)


def main() -> None:
    program = program_of(parser_for("interop", __doc__).parse_args())
    os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"
    shutil.rmtree(OUT, ignore_errors=True)
    failed = []
    print(f"{'check':<56}{'error':>12}{'limit':>10}")
    for finding in check_all(Studio(program, write_scene())):
        passed = finding.error <= finding.limit
        print(
            f"{finding.what:<56}{finding.error:>12.2g}{finding.limit:>10.2g}{'' if passed else '  FAILED'}", flush=True
        )
        if not passed:
            failed.append(finding.what)
    if failed:
        sys.exit(f"Past their limits: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
