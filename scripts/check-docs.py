#!/usr/bin/env python3
"""Checks that the documentation points at things that exist. docs/checks.md has the rules.

scripts/check-docs.py [PAGE...]     every page and doc comment, if no page is named
"""

import sys
from pathlib import Path

from documentation import hidden_links, pages
from documentation.rust_source import Workspace

ROOT = Path(__file__).resolve().parent.parent


def main(arguments):
    workspace = Workspace(ROOT)
    chosen = [Path(it).resolve() for it in arguments] or pages.all_pages(ROOT)
    problems = [it for page in chosen for it in pages.problems(page, workspace)]
    if not arguments:
        problems += hidden_links.problems(workspace)
    if problems:
        sys.exit("\n".join(problems))
    print(f"check-docs: {len(chosen)} pages agree with the source")


if __name__ == "__main__":
    main(sys.argv[1:])
