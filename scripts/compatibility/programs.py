"""Builds a release's own programs, unchanged, against today's libraries, and runs them."""

import tarfile

from .build import Failure, in_parallel, run
from .c_header import HEADER

# What a record keeps of the release's tree.
SOURCES = [
    "README.md",
    ":(glob)docs/*.md",
    "crates/dotwork/examples",
    "crates/dotwork/src/manual.rs",
    "crates/dotwork-capi/examples",
    "crates/dotwork-capi/include",
    "crates/dotwork-cli/examples",
    "crates/dotwork-cli/src/main.rs",
    "crates/dotwork-cli/tests",
    "crates/dotwork-samples",
    "scripts/outside/game",
]


def run_all(release, build, scratch):
    """Gives a message for each program that fails."""
    with tarfile.open(release.folder / "programs.tar.gz") as archive:
        archive.extractall(scratch)
    programs = Programs(release, build, scratch)

    def attempt(program):
        name = f"{release.version}'s {program.__name__.replace('_', ' ')}"
        try:
            program()
        except Failure as failure:
            return [f"{name}: {failure}"]
        print(f"released: ran {name}", flush=True)
        return []

    steps = [
        programs.samples_and_command,
        programs.manual,
        programs.tutorial_game,
        programs.examples,
        programs.macro_options,
        programs.c_host,
    ]
    return sum(in_parallel(attempt, steps), [])


class Programs:
    def __init__(self, release, build, tree):
        self.release, self.build, self.tree = release, build, tree

    def compile(self, name, source, *flags, crates=(), env=None):
        output = self.tree / name
        libraries = self.build.flags("dotwork", *crates)
        run(
            "rustc",
            self.tree / source,
            *libraries,
            *flags,
            "-Cstrip=debuginfo",
            "-o",
            output,
            env=env,
        )
        return output

    def test(self, name, source, *flags, **options):
        passed(run(self.compile(name, source, "--test", *flags, **options), cwd=self.tree))

    def samples_and_command(self):
        """The samples pass their tests, and today's command passes the release's on those samples."""
        library = self.compile(
            "libdotwork_samples.rlib",
            "crates/dotwork-samples/src/lib.rs",
            "--crate-type=lib",
            "--crate-name=dotwork_samples",
        )
        samples = f"--extern=dotwork_samples={library}"
        self.test("samples", "crates/dotwork-samples/tests/samples/main.rs", samples)
        command = self.compile(
            "dotwork", "crates/dotwork-cli/src/main.rs", samples, crates=["dotwork_cli"]
        )
        self.test(
            "cli",
            "crates/dotwork-cli/tests/cli/main.rs",
            samples,
            crates=["serde_json", "tempfile"],
            env={"CARGO_BIN_EXE_dotwork": command},
        )

    def manual(self):
        flags = [*self.build.flags("dotwork"), *self.build.features("dotwork")]
        source = self.tree / "crates/dotwork/src/manual.rs"
        passed(run("rustdoc", "--test", source, *flags, cwd=self.tree))

    def tutorial_game(self):
        package = self.tree / "crates/dotwork-cli"
        source, env = package / "examples/meteors/main.rs", {"CARGO_MANIFEST_DIR": package}
        self.test("meteors-tests", source, crates=["dotwork_cli", "tempfile"], env=env)
        game = self.compile("meteors", source, crates=["dotwork_cli"], env=env)
        run(game, "run", "level.scene.toml", cwd=source.parent)

    def examples(self):
        for name in ("rayon_executor", "several_worlds"):
            run(self.compile(name, f"crates/dotwork/examples/{name}.rs", crates=["rayon"]))
        game = self.tree / "scripts/outside/game"
        run(self.compile("balloons", game / "src/main.rs"), cwd=game)

    def macro_options(self):
        source = self.release.folder / "macro_options.rs"
        self.compile("libmacro_options.rmeta", source, "--crate-type=lib", "--emit=metadata")

    def c_host(self):
        """With its own header it stands for a host that is not compiled again."""
        package, scene = self.tree / "crates/dotwork-capi", self.tree / "town.dws"
        run(self.compile("write_scene", package / "examples/write_scene.rs"), scene)
        library = self.build.c_library()
        manual = (self.tree / "docs/c-api.md").read_text(encoding="utf-8")
        (self.tree / "manual.c").write_text(
            manual.split("```c\n")[1].split("```")[0], encoding="utf-8"
        )
        for header in (self.tree / HEADER, self.build.root / HEADER):
            for sources in (sorted(package.glob("examples/host/*.c")), [self.tree / "manual.c"]):
                host = self.tree / "host"
                run(
                    "gcc",
                    "-std=c11",
                    "-Wall",
                    "-Werror",
                    "-Wno-deprecated-declarations",
                    *sources,
                    f"-I{header.parent}",
                    library,
                    f"-Wl,-rpath,{library.parent}",
                    "-o",
                    host,
                )
                run(host, scene, self.tree / "host-save.dws", cwd=self.tree)


def passed(report):
    """A test program that found no tests also ends with status 0."""
    if " ... ok" not in report:
        raise Failure(f"no test ran:\n{report}")
