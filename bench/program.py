"""Runs the `svetlo` program, and declares the options that every script here shares."""

import argparse
import json
import math
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peers import ROOT
from tracers.shot import Shot, Vector, pose

Arguments = list[str | Path]


class RenderError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Program:
    path: Path
    device: str
    threads: int

    def render(self, *arguments: str | Path) -> dict[str, Any]:
        """What `--stats` gives, and the program's `messages`."""
        command: Arguments = [self.path, "render", f"--device={self.device}", f"--threads={self.threads}", "--stats=-"]
        result = subprocess.run([*command, *arguments], check=False, capture_output=True, text=True)
        if result.returncode != 0:
            raise RenderError(result.returncode, result.stderr.strip() or f"exit status {result.returncode}")
        return {**json.loads(result.stdout), "messages": result.stderr.splitlines()}


def commas(values: Iterable[float]) -> str:
    return ",".join(map(str, values))


def settings(**values: object) -> Arguments:
    return [f"--set={key}={value}" for key, value in values.items()]


def light_arguments(shot: Shot) -> Arguments:
    if isinstance(shot.environment, str):
        arguments: Arguments = [f"--env={shot.environment}"]
    else:
        arguments = [f"--env={commas(shot.environment) if any(shot.environment) else 'none'}"]
    if shot.sun:
        arguments += [f"--sun={commas(shot.sun)}", f"--sun-intensity={shot.sun_irradiance}"]
        arguments.append(f"--sun-angle={shot.sun_angle}")
    return arguments


def shot_arguments(shot: Shot, size: tuple[int, int]) -> Arguments:
    """The scene, the camera and the lights."""
    camera = [f"--eye={commas(shot.eye)}", f"--target={commas(shot.target)}", f"--fov={shot.fov}"]
    return [shot.scene, f"--size={size[0]}x{size[1]}", *camera, *light_arguments(shot)]


def write_poses(path: Path, poses: Iterable[tuple[Vector, Vector]], size: tuple[int, int], fov: float) -> Path:
    """A file for `--cameras`, from eyes and targets."""
    focal = size[1] / 2 / math.tan(math.radians(fov / 2))
    lens = {"w": size[0], "h": size[1], "fl_x": focal, "fl_y": focal, "cx": size[0] / 2, "cy": size[1] / 2}
    frames = [{"transform_matrix": pose(eye, target).tolist()} for eye, target in poses]
    path.write_text(json.dumps({**lens, "frames": frames}))
    return path


def parser_for(command: str, description: str | None) -> argparse.ArgumentParser:
    def absolute(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog=f"./dev {command}", description=description)
    parser.add_argument("--program", type=absolute, default=ROOT / "build/release/bin/svetlo", help="the one to run")
    parser.add_argument("--data", type=absolute, default=ROOT.parent / "shared/data", help="the third-party files")
    parser.add_argument("--device", default="cpu", help="such as cpu:avx2")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for each path tracer too")
    return parser


def program_of(arguments: argparse.Namespace) -> Program:
    # Child processes inherit this, so a peer that starts more threads than it is asked to gains nothing.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    return Program(arguments.program, arguments.device, arguments.threads)


def chosen(parser: argparse.ArgumentParser, names: list[str], known: Iterable[str]) -> list[str]:
    """The names that the command line gave, or else all."""
    every = list(known)
    if unknown := [name for name in names if name not in every]:
        parser.error(f"{', '.join(unknown)}: not among {', '.join(every)}")
    return names or every
