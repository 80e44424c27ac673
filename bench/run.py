"""Times Svetlo and its peers in turn, and prints the ratios. docs/performance.md describes the jobs."""

from pathlib import Path

from jobs.common import PICTURES, Options
from jobs.frames import direct_frame, hybrid_frame, thumbnail
from jobs.load import load
from jobs.load_files import FORMATS
from jobs.path import path
from jobs.rays import rays
from program import chosen, parser_for, program_of

JOBS = {
    "direct": direct_frame,
    "hybrid": hybrid_frame,
    "thumbnail": thumbnail,
    "rays": rays,
    "path": path,
    "load": load,
}


def size(text: str) -> tuple[int, int]:
    width, height = text.split("x")
    return int(width), int(height)


def main() -> None:
    parser = parser_for("bench", __doc__)
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; default: all")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each side in all but rays and path")
    parser.add_argument("--size", type=size, default="416x234", help="of path; 192x108 is quick")
    parser.add_argument("--samples", type=int, default=16, choices=(4, 16, 64, 256), help="for each pixel in path")
    parser.add_argument("--triangles", type=int, default=10_000_000, help="in the largest files of load")
    parser.add_argument("--format", action="append", default=[], choices=FORMATS, help="for load; default: all")
    arguments = parser.parse_args()
    names = chosen(parser, arguments.jobs, JOBS)
    options = Options(
        program_of(arguments),
        arguments.data,
        arguments.rounds,
        arguments.size,
        arguments.samples,
        arguments.triangles,
        arguments.format,
    )
    for shot in options.shots.values():
        if names != ["load"] and not Path(shot.scene).exists():
            parser.error(f"{shot.scene} is missing; docs/performance.md lists the files that --data needs")

    PICTURES.mkdir(parents=True, exist_ok=True)
    print(f"{'job':<34}{'Svetlo':>12}{'peer':>12}{'ratio':>8}")
    for name in names:
        for row in JOBS[name](options):
            print(f"{row.job:<34}{row.svetlo:>12}{row.peer:>12}{row.ratio:>7.1f}x  {row.note}", flush=True)
    if names != ["load"]:
        print(f"Both sides' pictures are in {PICTURES}.")


if __name__ == "__main__":
    main()
