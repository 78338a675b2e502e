"""Results as rows of a Markdown table, printed as soon as they are known."""

import argparse
from collections.abc import Collection


def header() -> None:
    print("| What | Measured | Target | Met |\n|---|---|---|---|", flush=True)


def row(what: str, measured: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "yes" if met else "**no**"
    print(f"| {what} | {measured} | {target} | {verdict} |", flush=True)


def parse(parser: argparse.ArgumentParser, parts: Collection[str]) -> argparse.Namespace:
    """The parser's options, with `parts` naming those to run."""
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: {' '.join(parts)}")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    options.parts = options.parts or list(parts)
    return options
