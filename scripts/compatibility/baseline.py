"""The record of each release in released/: making it once, and proving that it has not changed."""

import hashlib
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import programs
from .build import Build, Failure, run
from .facts import Facts

# By version: its commit, and the SHA-256 of its SHA256SUMS. Lines are added here by hand, and never
# changed, so no script can renew a record.
RELEASES = {
    "0.1.0": (
        "d930e9af4643786c27cf749223f1bbff33fcce6a",
        "e83a35914b3a76b304acaad266da8d13fdf47d78f9b8b5e5b57cca49a6bbb52a",
    ),
}
SUMS = "SHA256SUMS"


@dataclass
class Release:
    version: str
    folder: Path

    def facts(self):
        return Facts.from_text((self.folder / "facts.txt").read_text(encoding="utf-8"))


def digest(content):
    return hashlib.sha256(content).hexdigest()


def checksums(folder):
    """What `sha256sum` prints for the files of a record."""
    files = (it for it in folder.rglob("*") if it.is_file() and it.name != SUMS)
    names = sorted(file.relative_to(folder).as_posix() for file in files)
    return "".join(f"{digest((folder / name).read_bytes())}  {name}\n" for name in names)


def verify(folder, expected):
    found = checksums(folder)
    if digest(found.encode()) != expected:
        listed = (folder / SUMS).read_text(encoding="utf-8") if (folder / SUMS).exists() else ""
        changed = {line[66:] for line in set(found.splitlines()) ^ set(listed.splitlines())}
        what = ", ".join(sorted(changed)) or SUMS
        raise Failure(f"{folder} records a release and must never change; restore {what}")


def releases(root):
    """Every release, with its files verified. It needs no git history."""
    found = [Release(version, root / "released" / version) for version in RELEASES]
    for release in found:
        verify(release.folder, RELEASES[release.version][1])
    return found


def freeze(folder, checkout, facts_of, scratch):
    """Completes the record in `folder`, which has the fixtures' sources, from a release's checkout."""
    if (folder / SUMS).exists() or folder.name in RELEASES:
        raise Failure(f"{folder.name} has been recorded, and a record is never made again")
    if run("git", "status", "--porcelain", cwd=checkout):
        raise Failure(f"{checkout} has changes; use a clean checkout of the release")
    build = Build(checkout)
    (folder / "facts.txt").write_text(facts_of(build, scratch).to_text(), encoding="utf-8")
    archive = ["git", "archive", "--output", folder / "programs.tar.gz", "HEAD", *programs.SOURCES]
    subprocess.run(archive, cwd=checkout, check=True)
    run("rustc", folder / "fixtures/make.rs", *build.flags("dotwork"), "-o", scratch / "make")
    run(scratch / "make", folder / "fixtures")
    sums = checksums(folder)
    (folder / SUMS).write_text(sums, encoding="utf-8")
    commit = run("git", "rev-parse", "HEAD", cwd=checkout).strip()
    print(
        f'Add to RELEASES in {__file__}:\n"{folder.name}": ("{commit}", "{digest(sums.encode())}"),'
    )
