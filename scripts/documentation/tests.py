"""Each kind of fault is planted in a small workspace and must be reported, and sound text must pass.

cd scripts && python3 -m unittest documentation.tests
"""

import tempfile
import unittest
from pathlib import Path

from . import hidden_links, pages
from .rust_source import Workspace

LIBRARY = """//! CRATE_DOCS
mod store;
#[doc(hidden)]
pub mod __inner {
    pub use crate::store::Plumbing;
}
pub use store::{Mode, Saves, Store};
"""

STORE = """// `Forgotten` is only in a comment, like the invariant ROWS.
/// TYPE_DOCS
pub struct Store<T> {
    rows: Map<T, u8>,
    pub len: usize,
}
pub struct Plumbing;
pub enum Mode { Fast, Slow { by: u8 } }
pub trait Saves {
    fn save(&self);
}
impl<T: Fn() -> u8> Store<T> {
    /// METHOD_DOCS
    pub fn spawn(&mut self, _: [u8; 2]) {
        let brace = '{';
        self.grow("}");
        self.len += 1;
    }
    /// PRIVATE_DOCS
    fn grow(&mut self, _: &str) {}
    /// HIDDEN_DOCS
    #[doc(hidden)]
    pub fn raw(&self) {}
}
impl Saves for World {
    fn save(&self) {}
}
fn helper() {}
"""

SOURCE = "../../crates/core/src/store.rs"


def excerpt(*lines):
    return "\n".join(["```rust,ignore", *lines, "```"])


# The text of a walkthrough, and a part of the report, or None if there must be none.
PAGES = [
    ("[a](../guide.md#the-store-again-1), [b](#title), [c](https://example.com/x)", None),
    ("[a](../gone.md)", "there is no ../gone.md"),
    ("![a](gone.png)", "there is no gone.png"),
    ('<img src="gone.png">', "there is no gone.png"),
    ("[a]: gone.md", "there is no gone.md"),
    ("[a](../guide.md#not-a-heading)", "no heading for #not-a-heading"),
    ("`rows[len](len)`\n```text\n[a](gone.md)\n```", None),
    *(
        (f"[`{name}`]({SOURCE})", None)
        for name in "Store<T> Store::spawn() Store::grow Store::rows Mode::Slow Saves::save "
        "World::save helper store::helper store.rs".split()
    ),
    *(
        (f"[`{name}`]({SOURCE})", f"does not define `{name}`")
        for name in "World Store::save Mode::spawn Store::helper brace Forgotten".split()
    ),
    ("[`Store`](../../crates/core/src/lib.rs)", "does not define `Store`"),
    ("`store.spawn(rows)`, `ROWS` and `src/store.rs`", None),
    ("`Store::despawn`", "`despawn` is nowhere"),
    ("`Forgotten`", "`Forgotten` is nowhere"),
    ("`shop.rs`", "there is no `shop.rs`"),
    ("```rust\nstruct Health;\n```\n`Health`", None),
    (excerpt("let brace = '{';", "// ...", "self.len += 1;"), None),
    (excerpt("let brace = '{';", "self.len += 1;"), "page.md:2: no source file has"),
    (excerpt("self.len += 1;", "// ...", "let brace = '{';"), "no source file has"),
    (excerpt("len += 1;"), "no source file has"),
]

# Where a doc comment goes, its text, and a part of the report.
COMMENTS = [
    ("METHOD_DOCS", "[`Store`], [`Self::spawn`] and [`Mode::Fast`]", None),
    ("METHOD_DOCS", "[`Self::raw`]", "store.rs:13: public documentation links to the hidden `Store::raw`"),
    ("TYPE_DOCS", "[the bytes](Self::raw)", "hidden `Store::raw`"),
    ("TYPE_DOCS", "[`Plumbing`]", "hidden `Plumbing`"),
    ("CRATE_DOCS", "[`raw`](crate::Store::raw())", "hidden `crate::Store::raw`"),
    ("PRIVATE_DOCS", "[`Self::raw`]", None),
    ("HIDDEN_DOCS", "[`Plumbing`]", None),
]


class Cases(unittest.TestCase):
    def workspace(self, files):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        root = Path(folder.name).resolve()
        sources = {"crates/core/src/lib.rs": LIBRARY, "crates/core/src/store.rs": STORE}
        for name, text in (sources | files).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        return Workspace(root)

    def expect(self, lines, part):
        if part is None:
            self.assertEqual(lines, [])
        else:
            self.assertIn(part, "\n".join(lines))

    def test_pages(self):
        guide = "# The `Store`, again\n## The `Store`, again\n```sh\n# not a heading\n```\n"
        for text, part in PAGES:
            with self.subTest(text=text):
                page = "docs/walkthroughs/page.md"
                workspace = self.workspace({page: f"# Title\n{text}\n", "docs/guide.md": guide})
                self.expect(pages.problems(workspace.root / page, workspace), part)

    def test_hidden_links(self):
        for place, text, part in COMMENTS:
            with self.subTest(place=place, text=text):
                sources = {"crates/core/src/lib.rs": LIBRARY, "crates/core/src/store.rs": STORE}
                edited = {name: it.replace(place, text) for name, it in sources.items()}
                self.expect(hidden_links.problems(self.workspace(edited)), part)
