#!/usr/bin/env python3
"""Holds today's code to what has been released. docs/checks.md explains it.

scripts/released.py check [facts] [programs]     both, if neither is named
scripts/released.py freeze VERSION CHECKOUT      records a new release, once
"""

import os
import sys
import tempfile
from pathlib import Path

from compatibility import baseline, c_header, command_line, crates, programs, rust_api
from compatibility.build import Build, Failure
from compatibility.facts import Facts, breaks, unaccepted

ROOT = Path(__file__).resolve().parent.parent


def facts_of(build, scratch):
    facts = Facts()
    rust_api.add_facts(facts, build.document(scratch))
    crates.add_facts(facts, build)
    c_header.add_facts(facts, (build.root / c_header.HEADER).read_text(encoding="utf-8"))
    command_line.add_facts(facts, build, scratch)
    return facts


def check(parts, scratch):
    releases = baseline.releases(ROOT)
    build, problems = Build(ROOT), []
    if "facts" in parts:
        today = facts_of(build, scratch)
        found = {line for it in releases for line in breaks(it.facts(), today)}
        accepted = (ROOT / "released/accepted.txt").read_text(encoding="utf-8")
        problems += unaccepted(found, accepted)
        problems += crates.loose_siblings(build.packages)
        print(f"released: compared {sum(len(it.facts()) for it in releases)} facts", flush=True)
    if "programs" in parts:
        for release in releases:
            problems += programs.run_all(release, build, scratch / release.version)
    if problems:
        advice = "Add and deprecate instead; see docs/checks.md."
        raise Failure("\n".join(problems) + f"\n\nThis breaks what has been released. {advice}")


def main(arguments):
    # Cargo's directory is the one place that is sure to allow running programs.
    parent = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
    parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="released-", dir=parent) as scratch:
        match arguments:
            case ["check", *parts] if set(parts) <= {"facts", "programs"}:
                check(parts or ["facts", "programs"], Path(scratch))
            case ["freeze", version, checkout]:
                folder = ROOT / "released" / version
                baseline.freeze(folder, Path(checkout).resolve(), facts_of, Path(scratch))
            case _:
                raise Failure(__doc__)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except Failure as failure:
        sys.exit(str(failure))
