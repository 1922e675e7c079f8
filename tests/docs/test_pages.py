"""The form of the manual: nothing escapes test_snippets.py, and every link leads somewhere."""

import re

import pytest
from manual import PAGES, REASONS, ROOT, RUNNABLE, prose_of, snippets_of

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_code_is_run_or_says_why_not(page):
    for snippet in snippets_of(page):
        assert snippet.untested in REASONS if snippet.untested else snippet.language in {*RUNNABLE, "text"}, snippet
    assert re.findall(r"(?<=\n\n) {4,}\S.*", prose_of(page)) == [], "put indented code in a fence"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', re.sub(r"`[^`\n]+`", "", prose_of(page)))
    for link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
