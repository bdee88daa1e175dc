"""Checks a Markdown page's links, and a walkthrough's names and excerpts."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote

from .rust_source import without_generics

FENCED = re.compile(r"^ *(`{3,})([^\n`]*)\n(.*?)^ *\1 *$", re.M | re.S)
CODE_SPAN = re.compile(r"(`+)(.+?)\1", re.S)
# A code span is matched too, so that brackets inside one are not taken for a link.
LINK = re.compile(
    r"\[(?P<text>(?:`[^`]*`|[^\[\]`])*)\]\((?P<inline>[^)\s]+)[^)]*\)"
    r"|^\[(?P<label>[^\]\n]+)\]: +(?P<defined>\S+)"
    r"|<[^<>]*\b(?:src|href)=\"(?P<html>[^\"]+)\""
    r"|(?P<ticks>`+)(?P<span>.+?)(?P=ticks)",
    re.M | re.S,
)
FILE_NAME = re.compile(r"[\w./-]*(?:\w\.(?:rs|md|py|sh)|\w/)")
SKIPPED_LINES = "// ..."


def all_pages(root):
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]


def prose(text):
    """The page without its fenced blocks. Lines keep their numbers."""
    return FENCED.sub(lambda it: "\n" * it[0].count("\n"), text)


@cache
def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    text, seen = prose(page.read_text(encoding="utf-8")), Counter()
    found = set(re.findall(r'<a (?:id|name)="([^"]+)"', text))
    for heading in re.findall(r"^#+ +(.*?) *$", text, re.M):
        plain = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        slug = re.sub(r"[^\w\- ]", "", plain.lower()).replace(" ", "-")
        found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
        seen[slug] += 1
    return found


def link_problem(page, text, target, workspace):
    if re.match(r"[a-z][a-z0-9+.-]*:", target):
        return None
    name, _, anchor = unquote(target).partition("#")
    path = (page.parent / name).resolve() if name else page
    if not path.exists():
        return f"there is no {name}"
    if anchor and path.suffix == ".md" and anchor not in anchors(path):
        return f"{path.name} has no heading for #{anchor}"
    cited = CODE_SPAN.fullmatch(text)
    if path.suffix == ".rs" and cited and not FILE_NAME.fullmatch(cited[2]):
        item = re.search(r"(?:(\w+)::)?(\w+)\W*$", without_generics(cited[2]).split("(")[0])
        if not item or not workspace.file(path).defines(item[2], owner=item[1]):
            return f"{name} does not define {text}"
    return None


def span_problem(span, own_words, workspace):
    """What is wrong with text in backticks. `own_words` are those of the page's examples."""
    if FILE_NAME.fullmatch(span):
        paths = (f"{it}/" for it in workspace.files)
        is_there = (workspace.root / span).exists() or any(f"/{span.strip('/')}/" in it for it in paths)
        return None if is_there else f"there is no `{span}`"
    for word in re.findall(r"\b[A-Za-z_]\w*", span):
        if word not in own_words and word not in workspace.words:
            return f"`{word}` is nowhere in the source"
    return None


def trimmed(text):
    """The lines without their indentation or blank lines, each between two line breaks."""
    return "\n" + "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip())


@cache
def trimmed_source(file):
    return trimmed(file.text)


def is_quoted(excerpt, file):
    """Whether the file has the excerpt's parts, in order."""
    source, at = trimmed_source(file), 0
    for part in re.split(rf"(?m)^ *{re.escape(SKIPPED_LINES)} *$", excerpt):
        at = source.find(trimmed(part), at)
        if at < 0:
            return False
        at += len(trimmed(part)) - 1
    return True


def problems(page, workspace):
    """A line for each fault of the page."""
    text = page.read_text(encoding="utf-8")
    is_walkthrough = page.parent.name == "walkthroughs"
    found, own_words = [], set()
    for block in FENCED.finditer(text) if is_walkthrough else []:
        language = block[2].replace(" ", "")
        if language == "rust":
            own_words.update(re.findall(r"\w+", block[3]))
        elif language == "rust,ignore":
            if not any(is_quoted(block[3], file) for file in workspace.files.values()):
                line = text.count("\n", 0, block.start()) + 1
                found.append((line, "no source file has the lines of this excerpt"))
    text = prose(text)
    for match in LINK.finditer(text):
        problem, spans = None, [match["span"]] if match["span"] else []
        if target := match["inline"] or match["defined"] or match["html"]:
            label = match["text"] or match["label"] or ""
            problem = link_problem(page, label, target, workspace)
            spans = [it[2] for it in CODE_SPAN.finditer(label) if not FILE_NAME.fullmatch(it[2])]
        for span in spans if is_walkthrough else []:
            problem = problem or span_problem(span, own_words, workspace)
        if problem:
            found.append((text.count("\n", 0, match.start()) + 1, problem))
    shown = page.relative_to(workspace.root) if page.is_relative_to(workspace.root) else page
    return [f"{shown}:{line}: {problem}" for line, problem in sorted(found)]
