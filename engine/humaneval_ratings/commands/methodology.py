"""Print how the ratings are computed."""

import argparse
from importlib.resources import files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The text is Markdown."


def run(options: argparse.Namespace) -> int:
    print(files("humaneval_ratings").joinpath("methodology.md").read_text(encoding="utf-8"), end="")
    return 0
