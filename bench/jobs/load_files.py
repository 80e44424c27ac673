"""Writes one surface, at any size, in each format that the load job times."""

import json
import math
import struct
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Chunks = Iterator[bytes]


@dataclass
class Surface:
    points: NDArray[np.float32]
    faces: NDArray[np.uint32]


def rippled_torus(triangles: int) -> Surface:
    """Closed and smooth, like a scan, with about so many triangles."""
    across = round(math.sqrt(triangles / 4))
    along = round(triangles / 2 / across)
    i, j = np.meshgrid(np.arange(along), np.arange(across), indexing="ij")
    u, v = 2 * np.pi * i / along, 2 * np.pi * j / across
    radius = 0.4 + 0.02 * np.sin(7 * u) * np.cos(5 * v)
    ring = 1 + radius * np.cos(v)
    points = np.stack([ring * np.cos(u), ring * np.sin(u), radius * np.sin(v)], axis=-1)
    a, b, c, d = ((i + di) % along * across + (j + dj) % across for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1)))
    faces = np.stack([a, b, c, a, c, d], axis=-1)
    return Surface(points.reshape(-1, 3).astype(np.float32), faces.reshape(-1, 3).astype(np.uint32))


def rows(pattern: str, values: NDArray[Any]) -> Chunks:
    for first in range(0, len(values), 50_000):
        block = values[first : first + 50_000]
        yield (pattern * len(block) % tuple(block.ravel().tolist())).encode()


def facets(surface: Surface) -> NDArray[np.float32]:
    """A normal and three corners each."""
    corners = surface.points[surface.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return np.concatenate([normals[:, None], corners], axis=1, dtype=np.float32)


def obj(surface: Surface) -> Chunks:
    yield from rows("v %.6f %.6f %.6f\n", surface.points)
    yield from rows("f %d %d %d\n", surface.faces + 1)


def ply_header(surface: Surface, encoding: str) -> bytes:
    vertices = f"element vertex {len(surface.points)}\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    faces = f"element face {len(surface.faces)}\nproperty list uchar int vertex_indices\n"
    return f"ply\nformat {encoding} 1.0\n{vertices}{faces}end_header\n".encode()


def plain_rows(surface: Surface) -> Chunks:
    yield from rows("%.6f %.6f %.6f\n", surface.points)
    yield from rows("3 %d %d %d\n", surface.faces)


def ascii_ply(surface: Surface) -> Chunks:
    yield ply_header(surface, "ascii")
    yield from plain_rows(surface)


def binary_ply(surface: Surface) -> Chunks:
    faces = np.empty(len(surface.faces), [("count", "u1"), ("corners", "<u4", 3)])
    faces["count"], faces["corners"] = 3, surface.faces
    yield from (ply_header(surface, "binary_little_endian"), surface.points.tobytes(), faces.tobytes())


def ascii_stl(surface: Surface) -> Chunks:
    yield b"solid torus\n"
    loop = "outer loop\n" + 3 * "vertex %.6f %.6f %.6f\n" + "endloop\n"
    yield from rows(f"facet normal %.6f %.6f %.6f\n{loop}endfacet\n", facets(surface))
    yield b"endsolid torus\n"


def binary_stl(surface: Surface) -> Chunks:
    records = np.zeros(len(surface.faces), [("facet", "<f4", (4, 3)), ("spare", "<u2")])
    records["facet"] = facets(surface)
    yield from (struct.pack("<80xI", len(records)), records.tobytes())


def glb(surface: Surface) -> Chunks:
    points, faces = surface.points, surface.faces
    bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
    size = points.nbytes + faces.nbytes
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(points), **bounds},
            {"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": faces.size},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": points.nbytes},
            {"buffer": 0, "byteOffset": points.nbytes, "byteLength": faces.nbytes},
        ],
        "buffers": [{"byteLength": size}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    yield struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), b"JSON") + text
    yield from (struct.pack("<I4s", size, b"BIN"), points.tobytes(), faces.tobytes())


def off(surface: Surface) -> Chunks:
    yield f"OFF\n{len(surface.points)} {len(surface.faces)} 0\n".encode()
    yield from plain_rows(surface)


def collada(surface: Surface) -> Chunks:
    yield f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><up_axis>Y_UP</up_axis></asset><library_geometries><geometry id="g"><mesh>
<source id="s"><float_array id="a" count="{surface.points.size}">""".encode()
    yield from rows("%.6f %.6f %.6f ", surface.points)
    axes = "".join(f'<param name="{axis}" type="float"/>' for axis in "XYZ")
    yield f"""</float_array><technique_common><accessor source="#a" count="{len(surface.points)}" stride="3">{axes}
</accessor></technique_common></source><vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="{len(surface.faces)}"><input semantic="VERTEX" source="#v" offset="0"/><p>""".encode()
    yield from rows("%d %d %d ", surface.faces)
    yield b"""</p></triangles></mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="w">
<node id="n"><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


FBX_VERSION = 7400  # the one number here that is not an id, which is twice as long
Node = tuple[str, list[int | str | NDArray[Any]], list["Node"]]


def fbx_property(value: int | str | NDArray[Any]) -> bytes:
    if isinstance(value, str):
        return struct.pack("<cI", b"S", len(value)) + value.encode()
    if isinstance(value, int):
        return struct.pack("<ci", b"I", value) if value == FBX_VERSION else struct.pack("<cq", b"L", value)
    return struct.pack("<cIII", value.dtype.char.encode(), value.size, 0, value.nbytes) + value.tobytes()


def fbx_nodes(nodes: list[Node], offset: int) -> bytes:
    """A list that starts at this offset in the file. Each node says where it ends."""
    written = b""
    for name, values, children in nodes:
        properties = b"".join(map(fbx_property, values))
        end = offset + len(written) + 13 + len(name) + len(properties)
        inside = fbx_nodes(children, end) if children else b""
        written += struct.pack("<IIIB", end + len(inside), len(values), len(properties), len(name))
        written += name.encode() + properties + inside
    return written + bytes(13)


def fbx(surface: Surface) -> Chunks:
    corners = surface.faces.astype(np.int32)
    corners[:, 2] = ~corners[:, 2]  # which ends a face
    arrays: list[Node] = [("Vertices", [surface.points.astype(np.float64)], []), ("PolygonVertexIndex", [corners], [])]
    objects: list[Node] = [
        ("Geometry", [1, "torus\0\1Geometry", "Mesh"], arrays),
        ("Model", [2, "torus\0\1Model", "Mesh"], [("Culling", ["CullingOff"], [])]),
    ]
    nodes: list[Node] = [
        ("FBXHeaderExtension", [], [("FBXVersion", [FBX_VERSION], [])]),
        ("Objects", [], objects),
        ("Connections", [], [("C", ["OO", 2, 0], []), ("C", ["OO", 1, 2], [])]),
    ]
    header = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", FBX_VERSION)
    yield from (header, fbx_nodes(nodes, len(header)), bytes(160))


def model_of_3mf(surface: Surface) -> Chunks:
    yield b"""<?xml version="1.0"?><model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">
<resources><object id="1" type="model"><mesh><vertices>"""
    yield from rows('<vertex x="%.6f" y="%.6f" z="%.6f"/>\n', surface.points)
    yield b"</vertices><triangles>"
    yield from rows('<triangle v1="%d" v2="%d" v3="%d"/>\n', surface.faces)
    yield b'</triangles></mesh></object></resources><build><item objectid="1"/></build></model>'


RELATIONSHIPS = """<?xml version="1.0"?>
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r"
 Target="/3D/3dmodel.model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"""

FORMATS: dict[str, tuple[str, Callable[[Surface], Chunks]]] = {
    "OBJ": (".obj", obj),
    "ASCII PLY": (".ascii.ply", ascii_ply),
    "binary PLY": (".ply", binary_ply),
    "ASCII STL": (".ascii.stl", ascii_stl),
    "binary STL": (".stl", binary_stl),
    "GLB": (".glb", glb),
    "OFF": (".off", off),
    "3MF": (".3mf", model_of_3mf),
    "COLLADA": (".dae", collada),
    "FBX": (".fbx", fbx),
}


def file_of(name: str, triangles: int, folder: Path) -> Path:
    """It is written unless it is there already."""
    suffix, chunks_of = FORMATS[name]
    path = folder / f"torus_{triangles}{suffix}"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial, chunks = path.with_suffix(".partial"), chunks_of(rippled_torus(triangles))
        if suffix == ".3mf":
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr("_rels/.rels", RELATIONSHIPS)
                archive.writestr("3D/3dmodel.model", b"".join(chunks))
        else:
            with partial.open("wb") as file:
                file.writelines(chunks)
        partial.rename(path)
    return path
