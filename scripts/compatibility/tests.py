"""Each kind of break is planted and must be reported, and each harmless change must pass.

cd scripts && python3 -m unittest compatibility.tests
"""

import json
import re
import tempfile
import unittest
from pathlib import Path

from . import baseline, c_header, command_line, crates, rust_api
from .build import Failure, rustdoc_json
from .facts import Facts, breaks, unaccepted

# The released code, the later code, and a part of the report, or None if there must be none.
RUST = [
    ("pub fn f() {}", "", "f -- is gone"),
    ("pub fn f() {}", "#[doc(hidden)] pub fn f() {}", "f -- is gone"),
    ("pub fn f() {}", "#[deprecated] pub const fn f() {} pub fn g() {}", None),
    ("#[doc(hidden)] pub fn f() {}", "", None),
    ("pub fn f() {}", "mod inner { pub fn f() {} } pub use inner::*;", None),
    ("pub fn f() {}", '#[cfg(feature = "extra")] pub fn f() {}', "needs feature extra"),
    ("pub fn f(_: u64) {}", "pub fn f(_: u32) {}", "no longer gives fn<>(u64)"),
    ("pub fn f(a: u64) {}", "pub fn f(renamed: u64) {}", None),
    ("pub const fn f() {}", "pub fn f() {}", "no longer gives const"),
    ("pub fn f() {}", "pub unsafe fn f() {}", "needs unsafe"),
    ("pub fn f<T: Clone>(_: T) {}", "pub fn f<T: Clone + Send>(_: T) {}", "needs T1: Send"),
    ("pub fn f<T: Clone + Send>(_: T) {}", "pub fn f<U>(_: U) where U: Clone {}", None),
    ("pub fn f<T: ?Sized>(_: &T) {}", "pub fn f<T>(_: &T) {}", "no longer gives T1: ?Sized"),
    ("pub fn f(_: impl Fn()) {}", "pub fn f(_: impl Fn() + 'static) {}", "argument 1: 'static"),
    ("pub fn f() -> impl Copy + Send {}", "pub fn f() -> impl Copy {}", "result: Send"),
    ("pub fn f() -> impl Copy {}", "pub fn f() -> impl Copy + Send {}", None),
    ("pub const C: u8 = 0;", "pub const C: u16 = 0;", "no longer gives constant: u8"),
    ("pub type A = u8;", "pub type A = u16;", "no longer gives type = u8"),
    (
        "pub struct S { pub a: u8 }",
        "pub struct S { pub a: u8, pub b: u8 }",
        "literal of exactly (a)",
    ),
    ("pub struct S { pub a: u8 }", "pub struct S { pub a: u8, b: u8 }", "literal of exactly (a)"),
    ("pub struct S(pub u8);", "pub struct S(pub u8, u8);", "literal of exactly (0)"),
    ("pub struct S;", "#[non_exhaustive] pub struct S;", "a unit literal"),
    ("pub struct S { pub a: u8, b: u8 }", "pub struct S { pub a: u8, pub c: u8 }", None),
    ("pub struct S { pub a: u8, b: u8 }", "pub struct S { a: u8, b: u8 }", "field a: u8"),
    (
        "#[repr(C)] pub struct S { pub a: u8, pub b: u8 }",
        "#[repr(C)] pub struct S { pub b: u8, pub a: u8 }",
        "repr(c) of (a, b)",
    ),
    ("pub struct S(u8);", "pub struct S(std::rc::Rc<u8>);", "impl S: Send -- is gone"),
    ("pub struct S(u8);", "pub struct S(std::cell::Cell<u8>);", "impl S: Sync -- is gone"),
    ("pub struct S<T>(fn(T));", "pub struct S<T>(T);", "S<T1>: Send -- now needs T1: Send"),
    ("#[derive(Clone)] pub struct S;", "pub struct S;", "impl S: Clone -- is gone"),
    (
        "pub struct S<T>(T); impl<T> S<T> { pub fn f() {} }",
        "pub struct S<T>(T); impl<T: Copy> S<T> { pub fn f() {} }",
        "needs T1: Copy",
    ),
    (
        "#[derive(Clone)] pub struct S { pub a: u8 } impl S { pub fn f(_: &S) {} }",
        "#[derive(Clone)] pub struct N { pub a: u8 } impl N { pub fn f(_: &N) {} }"
        " #[deprecated] pub type S = N;",
        None,
    ),
    ("pub struct S(u8);", "pub struct N(u8); #[deprecated] pub type S = N;", None),
    ("pub struct S(pub u8);", "pub struct N(pub u8); #[deprecated] pub type S = N;", "a tuple literal"),
    ("pub struct S;", "pub struct N; #[deprecated] pub type S = N;", "a unit literal"),
    ("pub struct S { pub a: u8 }", "pub struct N {} #[deprecated] pub type S = N;", "field a: u8"),
    ("pub enum E { A }", "pub enum N { A } #[deprecated] pub type E = N;", "E::A -- is gone"),
    ("pub enum E { A } pub fn f(_: E) {}", "pub enum N { A } pub fn f(_: N) {} pub use N as E;", None),
    ("pub trait R {} impl R for u8 {}", "pub trait N {} impl N for u8 {} pub use N as R;", None),
    ("pub enum E { A }", "pub enum E { A, B }", "a match on exactly (A)"),
    ("#[non_exhaustive] pub enum E { A }", "#[non_exhaustive] pub enum E { A, B }", None),
    ("#[non_exhaustive] pub enum E { A }", "#[non_exhaustive] pub enum E { B, A }", "A as 0"),
    ("#[non_exhaustive] pub enum E { A, B }", "#[non_exhaustive] pub enum E { A }", "B -- is gone"),
    ("pub enum E { A { x: u8 } }", "pub enum E { A { x: u8, y: u8 } }", "literal of exactly (x)"),
    ("pub trait R {}", "pub trait R { fn f(&self); }", "needs item f"),
    ("pub trait R {}", "pub trait R { #[doc(hidden)] fn f(&self); }", "an impl by users"),
    ("pub trait R {}", "pub trait R { fn f(&self) {} }", None),
    ("pub trait R { fn f(&self) {} }", "pub trait R { fn f(&self); }", "needs item f"),
    ("pub trait R {}", "pub trait R { fn f<T>(&self) {} }", "no longer gives dyn"),
    ("pub trait R {}", "pub trait R: Send {}", "needs supertrait Send"),
    ("pub trait R: Send {}", "pub trait R {}", "no longer gives supertrait Send"),
    ("pub trait R {}", "pub unsafe trait R {}", "an impl by users"),
    ("pub trait R { fn f<T: Copy>(); }", "pub trait R { fn f<T>(); }", "no longer gives T1: Copy"),
    ("pub trait R {}", "mod s { pub trait S {} } pub trait R: s::S {}", "an impl by users"),
    (
        "mod s { pub trait S {} } pub trait R: s::S {}",
        "mod s { pub trait S {} } pub trait R: s::S { fn f(&self); }",
        None,
    ),
    (
        "pub trait R { type A; } impl R for u8 { type A = u8; }",
        "pub trait R { type A; } impl R for u8 { type A = (); }",
        "no longer gives A = u8",
    ),
    (
        "pub trait R { #[doc(hidden)] type A; } impl R for u8 { type A = u8; }",
        "pub trait R { #[doc(hidden)] type A; } impl R for u8 { type A = (); }",
        None,
    ),
    ("pub trait R {} impl R for u8 {}", "pub trait R {}", "impl u8: R -- is gone"),
    ("#[macro_export] macro_rules! m { () => {} }", "", "m -- is gone"),
    ("pub mod prelude {}", "pub mod prelude { pub struct Timer; }", "the name Timer to be free"),
]


def reported(add_facts, released, today):
    sides = Facts(), Facts()
    add_facts(sides[0], released)
    add_facts(sides[1], today)
    # The released side is always read back from its file.
    return sorted(breaks(Facts.from_text(sides[0].to_text()), sides[1]))


class Cases(unittest.TestCase):
    def expect(self, lines, part):
        if part is None:
            self.assertEqual(lines, [])
        else:
            self.assertIn(part, "\n".join(lines))

    def expect_edits(self, add_facts, text, edits):
        for old, new, part in edits:
            with self.subTest(old=old, new=new):
                self.assertIn(old, text)
                self.expect(reported(add_facts, text, text.replace(old, new)), part)

    def test_rust(self):
        def add_facts(facts, side):
            # Each case is a module of one crate, and has types of its own so that impls differ.
            code = "\n".join(
                f"pub mod case{n} {{ {self.own(case[side], n)} }}" for n, case in enumerate(RUST)
            )
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder) / "lib.rs"
                source.write_text(code)
                flags = ["--edition=2024", "--cap-lints=allow", '--cfg=feature="extra"']
                rust_api.add_facts(facts, [rustdoc_json("cases", source, flags, Path(folder))])

        lines = reported(add_facts, 0, 1)
        for number, (released, today, part) in enumerate(RUST):
            with self.subTest(released=released, today=today):
                own = [it for it in lines if f"case{number}::" in it or f"x{number}x" in it]
                self.expect([it.replace(f"x{number}x", "") for it in own], part)

    @staticmethod
    def own(code, number):
        return re.sub(r"\b([SERNm])\b", rf"\1x{number}x", code)

    def test_c_header(self):
        header = """#define DW_OK 0
typedef struct dw_pair { int a; int b; } dw_pair;
/* Adds. */
int dw_add(struct dw_pair *pair, size_t count);
"""
        self.expect_edits(
            c_header.add_facts,
            header,
            [
                ("OK 0", "OK 1", "DW_OK -- no longer gives 0"),
                ("int b;", "int b; int c;", "C dw_pair -- no longer"),
                ("size_t count", "int count", "C dw_add -- no longer"),
                ("dw_add", "dw_sum", "C dw_add -- is gone"),
                ("size_t count);", "size_t renamed);\nvoid dw_new(void);", None),
                ("Adds.", "Sums; quickly.", None),
            ],
        )

    def test_flags(self):
        help = """Usage: game run [OPTIONS] <FILE>

Arguments:
  <FILE>  A file

Options:
  -f, --frames <N>  How many [default: 60]
      --json        Print JSON
"""
        self.expect_edits(
            lambda facts, text: command_line.add_arguments(facts, "run", text),
            help,
            [
                ("--json", "--as-json", "run --json -- is gone"),
                ("--json ", "--json <STYLE>", "no longer gives a switch"),
                ("-f, ", "    ", "no longer gives -f"),
                ("60", "30", "no longer gives default: 60"),
                ("[OPTIONS]", "[OPTIONS] --frames <N>", "now needs --frames"),
                ("  <FILE>  A file", "  <FILE>  A file\n  <OUT>  Another", "now needs argument 2"),
                ("  <FILE>  A file", "  [FILE]  A file", None),
                ("Print JSON", "Print one object\n      --root <DIR>  A folder", None),
            ],
        )

    def test_json_keys(self):
        def add_facts(facts, text):
            facts.add("run", command_line.keys(json.loads(text), ""))

        self.expect_edits(
            add_facts,
            '{"frames": 1, "objects": [{"name": "A"}]}',
            [
                ('"name"', '"label"', ".objects[].name: string"),
                ("1", '"1"', ".frames: number"),
                ("1", '2.5, "checksum": ""', None),
            ],
        )

    def test_features(self):
        package = json.dumps(
            {
                "name": "game",
                "rust_version": "1.94",
                "features": {"default": ["bake"], "bake": ["scene"], "scene": [], "hex": []},
                "dependencies": [{"name": "glam", "req": "^0.34.1", "kind": None}],
            }
        )
        self.expect_edits(
            lambda facts, text: crates.add_package(facts, json.loads(text)),
            package,
            [
                ('"hex"', '"terrain"', "feature hex -- is gone"),
                ('["scene"]', "[]", "feature default -- no longer gives feature scene"),
                ("1.94", "1.95", "now needs Rust 1.95"),
                ("0.34.1", "0.35", "glam -- no longer gives version 0.34"),
                ("0.34.1", "0.34.9", None),
            ],
        )

    def test_siblings_are_required_exactly(self):
        for requirement, part in (
            ("^0.1.0", "b must require exactly =0.1.0 of a"),
            ("=0.1.0", None),
        ):
            packages = {
                "a": {"name": "a", "version": "0.1.0", "dependencies": []},
                "b": {"dependencies": [{"name": "a", "req": requirement, "kind": None}]},
            }
            self.expect(list(crates.loose_siblings(packages)), part)

    def test_new_names(self):
        def add_facts(facts, text):
            facts.add("names", needs=crates.bare_names(text))

        self.expect_edits(
            add_facts,
            "#[derive(Component)]\npub struct Old;\nNEW",
            [
                (
                    "NEW",
                    "#[derive(Clone, Component)]\n/// A rope.\npub(crate) struct Rope;",
                    "`Rope`",
                ),
                (
                    "NEW",
                    '#[derive(Event)]\n#[event(former_name = "dotwork:A")]\nenum Snap {}',
                    "`Snap`",
                ),
                (
                    "NEW",
                    '#[derive(Component)]\n#[component(shared, name = "dotwork:Rope")]\nstruct Rope;',
                    None,
                ),
                ("NEW", "/// #[derive(Component)]\n/// struct Example;", None),
            ],
        )

    def test_accepted_differences_need_a_reason_and_must_still_apply(self):
        found = {"a::f -- is gone", "a::g -- is gone"}
        self.assertEqual(unaccepted(found, "# Why.\na::f -- ..."), ["a::g -- is gone"])
        self.expect(unaccepted(found, "a::... -- is gone"), "gives no reason")
        self.expect(unaccepted(set(), "# Why.\na::f -- is gone"), "no longer applies")

    def test_a_record_cannot_be_renewed(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "facts.txt").write_text("a::f\n")
            sums = baseline.checksums(folder)
            (folder / baseline.SUMS).write_text(sums)
            pinned = baseline.digest(sums.encode())
            baseline.verify(folder, pinned)

            (folder / "facts.txt").write_text("")
            self.assertRaisesRegex(Failure, "restore facts.txt", baseline.verify, folder, pinned)
            (folder / baseline.SUMS).write_text(baseline.checksums(folder))
            self.assertRaisesRegex(Failure, "must never change", baseline.verify, folder, pinned)
            self.assertRaisesRegex(
                Failure, "never made again", baseline.freeze, folder, None, None, None
            )
