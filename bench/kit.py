"""Packs the program, its GPU tests and a benchmark into a folder that runs anywhere, with no network or compiler."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image

from peers import ROOT

BUILT = ROOT / "build/release/bin"
PROGRAMS = ("svetlo", "device_tests", "mock_cuda/libcuda.so.1")
# These are opened at run time: the loader by Svetlo, and the others by NVIDIA's driver, even with no display.
OPENED_LIBRARIES = ("libvulkan.so.1", "libEGL.so.1", "libXext.so.6")
# A driver may need newer ones than this machine's.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
FOLDERS = ("scenes/helmet", "scenes/living-room", "scenes/sponza")
TEXTURE_SIDE = 256
MAX_BYTES = 62_000_000


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def pack_programs(kit: Path) -> None:
    for name in PROGRAMS:
        (kit / "bin" / name).parent.mkdir(parents=True, exist_ok=True)
        output_of("strip", "-o", kit / "bin" / name, BUILT / name)

    installed = dict(re.findall(r"(\S+) \(.*64.*\) => (\S+)", output_of("/sbin/ldconfig", "-p")))
    libraries = {name: installed[name] for name in OPENED_LIBRARIES}
    needs = output_of("ldd", *(BUILT / name for name in PROGRAMS), *libraries.values())
    libraries.update(re.findall(r"(\S+) => (/\S+)", needs))
    (kit / "lib").mkdir()
    for name, path in libraries.items():
        if not SYSTEM_LIBRARIES.match(name):
            shutil.copyfile(path, kit / "lib" / name)


def pack_scenes(data: Path, kit: Path) -> None:
    for folder in FOLDERS:
        (kit / "data" / folder).mkdir(parents=True)
        for source in (data / folder).iterdir():
            target = kit / "data" / folder / source.name
            if source.suffix in (".jpg", ".png"):
                with Image.open(source) as texture:
                    texture.thumbnail((TEXTURE_SIDE, TEXTURE_SIDE))
                    texture.save(target, quality=90)
            else:
                shutil.copyfile(source, target)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev kit", description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the third-party files")
    data = parser.parse_args().data
    if missing := [folder for folder in FOLDERS if not (data / folder).is_dir()]:
        sys.exit(f"{data} has no {' or '.join(missing)}.")

    kit = ROOT / "build/svetlo-kit"
    shutil.rmtree(kit, ignore_errors=True)
    pack_programs(kit)
    pack_scenes(data, kit)
    shutil.copy(ROOT / "bench/kit_run.py", kit / "run")
    size = sum(file.stat().st_size for file in kit.rglob("*") if file.is_file())
    if size > MAX_BYTES:
        sys.exit(f"{kit} is {size / 1e6:.0f} MB, over the limit of {MAX_BYTES / 1e6:.0f}.")
    print(f"{kit} is {size / 1e6:.0f} MB. Copy it anywhere, and there call `svetlo-kit/run RESULTS`.")


if __name__ == "__main__":
    main()
