"""The manual's links, and the paths that it names, lead somewhere."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
FOLDERS = "ir emu cpu devices frontend tests roms-test scripts examples packaging docs".split()
SOURCE_PATH = re.compile(rf"(?<![\w/.-])(?:{'|'.join(FOLDERS)})/[\w/.-]*")
# This looks like a path of the source, but names a field of a saved file.
NOT_SOURCES = {"cpu/pc"}


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page: Path) -> list[str]:
    return [link for link in re.findall(r"\]\(([^)]+)\)", prose_of(page)) if "://" not in link]


def resolves(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def missing_paths(text: str) -> list[str]:
    paths = [path.rstrip(".") for path in SOURCE_PATH.findall(text)]
    return [path for path in paths if path not in NOT_SOURCES and not (ROOT / path).exists()]


class Manual(unittest.TestCase):
    def test_every_link_resolves(self) -> None:
        links = [(page, link) for page in PAGES for link in links_of(page)]
        self.assertTrue(links)
        self.assertEqual([f"{page}: {link}" for page, link in links if not resolves(page, link)], [])

    def test_every_source_path_exists(self) -> None:
        missing = [f"{page}: {path}" for page in PAGES for path in missing_paths(page.read_text())]
        self.assertEqual(missing, [])

    def test_the_index_lists_every_page(self) -> None:
        index = ROOT / "docs/README.md"
        listed = {index.parent / link for link in links_of(index)}
        self.assertEqual(set(MANUAL) - listed, {index})

    def test_the_checks_refuse_what_they_should(self) -> None:
        readme = ROOT / "README.md"
        self.assertTrue(resolves(readme, "docs/reference/pc.md#-kernel"))
        for link in ("docs/nowhere.md", "docs/reference/pc.md#nowhere", "#nowhere"):
            self.assertFalse(resolves(readme, link), link)
        self.assertEqual(missing_paths("`ir/ops.inc`, build/ir/x and emu/nowhere.h."), ["emu/nowhere.h"])
