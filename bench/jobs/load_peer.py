"""load_peer.py trimesh|f3d FILE ROUNDS: as load_bench does for Svetlo, in the peers' own Python."""

import importlib
import importlib.metadata
import json
import sys
import time


def with_trimesh(path: str) -> tuple[float, int | None]:
    trimesh = importlib.import_module("trimesh")
    start = time.perf_counter()
    scene = trimesh.load_scene(path, process=False)  # its fastest: no merging of vertices, and no normals
    return time.perf_counter() - start, sum(len(mesh.faces) for mesh in scene.geometry.values())


def with_f3d(path: str) -> tuple[float, int | None]:
    f3d = importlib.import_module("f3d")
    f3d.Engine.autoload_plugins()
    engine = f3d.Engine.create_none()  # no window, so nothing is drawn or uploaded
    start = time.perf_counter()
    engine.scene.add(path)
    return time.perf_counter() - start, None


def main() -> None:
    peer, path, rounds = sys.argv[1:]
    results = [{"trimesh": with_trimesh, "f3d": with_f3d}[peer](path) for _ in range(int(rounds))]
    times = [1000 * seconds for seconds, _ in results]
    print(json.dumps({"name": f"{peer} {importlib.metadata.version(peer)}", "triangles": results[0][1], "ms": times}))


if __name__ == "__main__":
    main()
