"""One cargo build, and the compilers run by hand against its libraries.

A scratch workspace would resolve features anew and compile Dotwork and rapier a second time. The
libraries that `cargo test` has already built are used as they are instead.
"""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CARGO = os.environ.get("CARGO", "cargo")
# The default packages get the same features whichever of their targets are asked for.
TARGETS = ["--test", "cli", "--example", "rayon_executor"]
# The C library exports no Rust items, and the viewer is not among the default packages.
UNDOCUMENTED = {"dotwork-capi", "dotwork-viewer"}


class Failure(Exception):
    """What to tell the user before exiting."""


def run(*command, cwd=None, env=None, stderr=subprocess.PIPE):
    """The output of a command that must succeed."""
    words = [str(word) for word in command]
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    done = subprocess.run(
        words, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=stderr, encoding="utf-8"
    )
    if done.returncode:
        said = (done.stdout + (done.stderr or ""))[-6000:]
        raise Failure(f"`{Path(words[0]).name}` ended with status {done.returncode}:\n{said}")
    return done.stdout


def series(version):
    """The part of a version, or of a requirement, that compatible versions share."""
    return re.search(r"0\.\d+|\d+|\*", version)[0]


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def rustdoc_json(name, source, flags, folder, version="0.0.0"):
    """Documents a crate, hidden items included, and gives the file."""
    unstable = ["-Z", "unstable-options", "--output-format", "json", "--document-hidden-items"]
    run(
        "rustdoc",
        source,
        "--crate-name",
        name,
        *flags,
        *unstable,
        "-o",
        folder,
        env={"RUSTC_BOOTSTRAP": 1, "CARGO_PKG_VERSION": version},
    )
    return folder / f"{name}.json"


class Build:
    """The workspace at `root`, built."""

    def __init__(self, root):
        self.root = root
        metadata = run(CARGO, "metadata", "--locked", "--no-deps", "--format-version=1", cwd=root)
        packages = json.loads(metadata)["packages"]
        self.packages = {it["name"]: it for it in packages if it["publish"] != []}
        messages = run(
            CARGO,
            "test",
            "--locked",
            "--no-run",
            *TARGETS,
            "--message-format=json-render-diagnostics",
            cwd=root,
            stderr=None,
        )
        wanted = {
            it["name"]: series(it["req"]) for package in packages for it in package["dependencies"]
        }
        # By crate name. Of a crate that is built twice, the one with more features comes last.
        self.libraries = {}
        artifacts = [it for it in map(json.loads, messages.splitlines()) if "filenames" in it]
        for artifact in sorted(artifacts, key=lambda it: len(it["features"])):
            name, kinds = artifact["target"]["name"], set(artifact["target"]["kind"])
            # Rapier has its own version of glam, for one.
            package = re.search(r"#(.*)@(.*)", artifact["package_id"])
            if package and wanted.get(package[1]) != series(package[2]):
                continue
            if kinds & {"lib", "proc-macro"}:
                self.libraries[name] = artifact
            elif kinds == {"bin"} and name == "dotwork":
                self.command = Path(artifact["executable"])

    def library(self, name):
        files = map(Path, self.libraries[name]["filenames"])
        return next(file for file in files if file.suffix in (".rlib", ".so"))

    def c_library(self):
        """Builds the shared library with the command of .ci/capi, so that only one of them pays."""
        run(
            CARGO,
            "build",
            "--locked",
            "--lib",
            "--bin",
            "dotwork",
            "--example",
            "write_scene",
            cwd=self.root,
        )
        return self.command.parent / "libdotwork_capi.so"

    def features(self, name):
        """The flags that turn on the features with which a crate was built."""
        return [f'--cfg=feature="{it}"' for it in self.libraries[name]["features"]]

    def flags(self, *crates):
        """The flags with which rustc and rustdoc can use these crates."""
        folder = self.library("dotwork_ecs").parent
        externs = [f"--extern={name}={self.library(name)}" for name in crates]
        return ["--edition=2024", "--cap-lints=allow", f"-Ldependency={folder}", *externs]

    def document(self, folder):
        """Gives a JSON file for each library of the workspace."""

        def document(package):
            target = next(it for it in package["targets"] if {"lib", "proc-macro"} & {*it["kind"]})
            used = (
                it["name"].replace("-", "_") for it in package["dependencies"] if not it["kind"]
            )
            flags = self.flags(*(name for name in used if name in self.libraries))
            flags += self.features(target["name"])
            if target["kind"] == ["proc-macro"]:
                flags += ["--crate-type=proc-macro", "--extern=proc_macro"]
            return rustdoc_json(
                target["name"], target["src_path"], flags, folder, package["version"]
            )

        # A package that is not built has no facts, so a released one that goes missing is noticed.
        built = (
            it for name, it in self.packages.items() if name.replace("-", "_") in self.libraries
        )
        return in_parallel(document, [it for it in built if it["name"] not in UNDOCUMENTED])
