"""What a version promises, in a form that can be compared with a later version.

A *subject* is anything that a user can name: a function, a trait impl, a flag. It *gives* some things,
such as its signature, and *needs* others from the user, such as a bound. A later version is compatible
if it has every subject, and each gives no less and needs no more.
"""

import re
from collections import defaultdict


class Facts:
    def __init__(self):
        self.given = {}
        self.needed = defaultdict(set)

    def add(self, subject, gives=(), needs=()):
        self.given.setdefault(subject, set()).update(gives)
        self.needed[subject].update(needs)

    def __len__(self):
        return sum(1 + len(gives) + len(self.needed[it]) for it, gives in self.given.items())

    def to_text(self):
        lines = []
        for subject in sorted(self.given):
            lines.append(subject)
            lines += [f"    gives {it}" for it in sorted(self.given[subject])]
            lines += [f"    needs {it}" for it in sorted(self.needed[subject])]
        return "\n".join(lines) + "\n"

    @classmethod
    def from_text(cls, text):
        facts, subject = cls(), None
        for line in text.splitlines():
            if line.startswith("    "):
                kind, fact = line.lstrip().split(" ", 1)
                facts.add(subject, **{kind: [fact]})
            else:
                subject = line
                facts.add(subject)
        return facts


def breaks(released, today):
    """A line for each way in which `today` falls short of `released`."""
    for subject, gives in released.given.items():
        if subject not in today.given:
            yield f"{subject} -- is gone"
            continue
        for fact in gives - today.given[subject]:
            yield f"{subject} -- no longer gives {fact}"
        for fact in today.needed[subject] - released.needed[subject]:
            yield f"{subject} -- now needs {fact}"


def unaccepted(found, accepted):
    """The lines of `found` that the text `accepted` does not excuse, and any faults of that text.

    It is made of paragraphs. Each starts with a comment that gives the reason, and lists lines in which
    `...` stands for any text.
    """
    problems, left = [], set(found)
    for paragraph in re.split(r"\n\s*\n", accepted.strip()):
        for entry in paragraph.splitlines():
            if entry.startswith("#"):
                continue
            pattern = re.compile(".*".join(map(re.escape, entry.split("..."))))
            matched = set(filter(pattern.fullmatch, found))
            if not paragraph.startswith("#"):
                problems.append(f"accepted.txt gives no reason for: {entry}")
            elif not matched:
                problems.append(f"accepted.txt has a line that no longer applies: {entry}")
            left -= matched
    return sorted(left) + problems
