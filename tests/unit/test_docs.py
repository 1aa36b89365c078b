"""The docs hold together."""

import re

from tests.support import TESTS

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def test_every_relative_link_in_the_docs_resolves():
    found = [(page.name, target, anchor) for page in PAGES for target, anchor in links(page)]
    assert len(found) > len(PAGES)
    assert [(page, to, at) for page, to, at in found if not to.exists() or (at and at not in anchors(to))] == []
