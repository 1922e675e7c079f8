"""The manual's pages as data. A fence's first line says what is in it, and why it is not run if it is not:

```sh untested:installs
"""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = {"sh", "console", "python", "r", "cpp"}
# What the tests themselves come after, what takes minutes, and what needs more than this machine.
REASONS = {"installs", "slow", "needs-gpu", "needs-cluster"}
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)


@dataclass(frozen=True)
class Snippet:
    page: Path
    line: int
    language: str
    untested: str
    text: str

    @property
    def place(self):
        return f"{self.page.name}:{self.line}"


def snippets_of(page):
    text = page.read_text()
    for fence in FENCE.finditer(text):
        indent, opening, body = fence.groups()
        language, _, untested = opening.partition(" untested:")
        body = re.sub(f"^{indent}", "", body, flags=re.MULTILINE)
        yield Snippet(page, text.count("\n", 0, fence.start()) + 1, language, untested, body)


def runnable(page, *languages):
    return [snippet for snippet in snippets_of(page) if snippet.language in languages and not snippet.untested]


def prose_of(page):
    return FENCE.sub("```", page.read_text())


def exchanges_of(console):
    """Each command after a $, with the lines that the page shows it printing."""
    for exchange in re.split(r"^\$ ", console.text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, *shown = exchange.splitlines()
        yield command, shown
