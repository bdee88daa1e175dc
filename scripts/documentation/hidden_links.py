"""Finds links from the documentation of public items to `#[doc(hidden)]` ones.

Rustdoc resolves such a link and gives no warning, although the reader has no page to go to. Items are
matched by name, so a name that is also public somewhere in the workspace counts as public.
"""

import re

# [`Path`], [text](Path) and [text]: Path
DOC_LINK = re.compile(r"\[([^\[\]]+)\](?:\(([^()\s]+(?:\(\))?)\)|: +(\S+))?")


def module_file(parent, item, workspace):
    """The file of the module that `parent` declares with `item`, or None if the module is inline."""
    folder = parent.path.parent
    written = re.search(rf'#\[path = "(.*?)"\]\s*pub mod {item.names[0]};', parent.text)
    if written:
        return workspace.files.get(folder / written[1])
    if parent.path.stem not in ("lib", "mod"):
        folder /= parent.path.stem
    candidates = folder / f"{item.names[0]}.rs", folder / item.names[0] / "mod.rs"
    return next(filter(None, map(workspace.files.get, candidates)), None)


def is_reachable(item):
    """Whether the item is `pub`, and so is each inline module around it."""
    parent = item.parent
    return item.is_pub and (not parent or (parent.kind == "mod" and is_reachable(parent)))


def exports(file, workspace, is_hidden=False):
    """Each name that can be reached through a module: the name, whether it is hidden, and its file."""
    for item in filter(is_reachable, file.items):
        hidden = is_hidden or item.is_hidden
        inner = module_file(file, item, workspace) if item.kind == "mod" else None
        yield from ((name, hidden, inner) for name in item.names)
        if inner:
            yield from exports(inner, workspace, hidden)


def is_documented(item, public):
    """Whether rustdoc shows the item. `public` has the names that its crate exports."""
    parent = item.parent
    if item.is_hidden or "cfg(test)" in item.attributes:
        return False
    if item.kind == "impl":
        return bool(public.intersection(item.names))
    if not parent or parent.kind == "mod":
        is_exported = item.is_pub or "macro_export" in item.attributes
        return is_exported and bool(public.intersection(item.names))
    needs_pub = parent.kind in ("struct", "union") or (parent.kind, len(parent.names)) == ("impl", 1)
    return (item.is_pub or not needs_pub) and is_documented(parent, public)


def links(lines):
    """The line and the path of each link in a doc comment."""
    is_example = False
    for number, line in lines:
        is_example ^= line.lstrip().startswith("```")
        for text, inline, defined in [] if is_example else DOC_LINK.findall(line):
            path = re.sub(r"^\w+@|<.*>|\(\)$|!$", "", (inline or defined or text).strip("`"))
            if re.fullmatch(r"\w+(::\w+)*", path):
                yield number, path.split("::")


def problems(workspace):
    """A line for each link to a hidden item."""
    shown, hidden, comments = set(), set(), []
    for crate in workspace.crates:
        root = workspace.files.get(crate / "src/lib.rs")
        if not root:
            continue
        files = [file for path, file in workspace.files.items() if path.is_relative_to(crate)]
        exported = list(exports(root, workspace))
        marked = {
            name
            for file in files
            for item in file.items
            if item.is_hidden and not item.parent and item.kind not in ("impl", "use")
            for name in item.names
        }
        public = {name for name, is_hidden, _ in exported if not is_hidden} - marked
        shown.update((None, name) for name in public)
        hidden.update((None, name) for name, _, _ in exported)
        modules = [root] + [file for _, is_hidden, file in exported if file and not is_hidden]
        for file in modules:
            lines = enumerate(file.text.splitlines(), 1)
            comments.append((file, None, [(n, it[3:]) for n, it in lines if it.startswith("//!")]))
        for file in files:
            for item in file.items:
                members = {(owner, name) for owner in item.owners for name in item.names}
                if is_documented(item, public):
                    shown |= members
                    own_type = item.owners if item.parent and item.parent.kind != "mod" else item.names
                    comments.append((file, own_type[0], item.docs))
                elif item.is_hidden:
                    hidden |= members
    hidden -= shown

    found = []
    for file, own_type, lines in comments:
        for number, path in links(lines):
            path = [own_type or it if it == "Self" else it for it in path]
            owner = path[-2] if len(path) > 1 and path[-2][0].isupper() else None
            outer = path[:-1] if owner else path
            named = {(owner, path[-1]), (None, outer[-1]), *((None, it) for it in outer if it[:2] == "__")}
            if named & hidden:
                place = f"{file.path.relative_to(workspace.root)}:{number}"
                found.append(f"{place}: public documentation links to the hidden `{'::'.join(path)}`")
    return found
