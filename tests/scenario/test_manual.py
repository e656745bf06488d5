"""The README and the pages under docs/, against the tree and the programs."""
import importlib
import re

from harness import BUILD, SOURCE, Scenario, main, run
from harness.building import HEADER
from harness.pages import PAGES, blocks, claimed, examples


def anchors(text):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", text, re.MULTILINE)}


def everywhere(pattern):
    """Each page with each match in it."""
    found = [(page, match) for page, text in PAGES.items() for match in re.findall(pattern, text, re.M | re.S)]
    assert found, pattern
    return found


class Manual(Scenario):
    def test_every_link_leads_somewhere(self):
        for page, (name, anchor) in everywhere(r"\]\((?!https?:)([^#)]*)#?([^)]*)\)"):
            with self.subTest(page=page.name, link=name, anchor=anchor):
                target = page.parent / name if name else page
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, anchors(target.read_text(encoding="utf-8")))

    def test_the_readme_leads_to_every_page(self):
        self.assertEqual([page.name for page in (SOURCE / "docs").glob("*.md")
                          if f"(docs/{page.name})" not in PAGES[SOURCE / "README.md"]], [])

    def test_every_name_from_the_api_is_in_the_header(self):
        self.assertEqual([(page.name, name) for page, name in everywhere(r"\b(?:wc|WC)_\w+")
                          if not re.search(name if name.endswith("_") else rf"{name}\b", HEADER)], [])

    def test_every_config_is_sound(self):
        for page, text in everywhere(r"^```yaml\n(.*?)^```"):
            if re.search("^worlds:", text, re.MULTILINE):
                with self.subTest(page=page.name, config=text):
                    (self.folder / "example.yaml").write_text(text, encoding="utf-8")
                    run("worldcached", "--config", self.folder / "example.yaml", "--check-config")

    def test_every_block_is_claimed_by_a_test_that_make_runs(self):
        makefile = (BUILD / "Makefile").read_text()
        for path in (SOURCE / "tests" / "scenario").glob("*.py"):
            if path.stem != "test_manual" and re.search(r"^ +@examples\(", path.read_text(encoding="utf-8"), re.M):
                self.assertTrue(f"tests/scenario/{path.name}" in makefile, f"list {path.name} in a local.mk")
                importlib.import_module(path.stem)
        self.assertEqual(sorted(f"{block.page}:{block.line}" for block in set(blocks()) - claimed()), [],
                         "give each a test that runs it: see harness/pages.py")

    @examples("architecture.md", "HTTP origin")
    def test_the_diagram_joins_folders_of_the_daemon(self, diagram):
        parts = set(re.findall(r"(?<=─ )[\w/]+(?= [─═])", diagram))
        self.assertIn("stream", parts)
        self.assertEqual([part for part in parts if not (SOURCE / "daemon" / part).is_dir()], [])

    def test_every_source_file_that_a_page_names_exists(self):
        sources = [path.as_posix() for top in ("common", "daemon", "include", "libclient", "tests", "tools")
                   for path in (SOURCE / top).rglob("*")]
        self.assertEqual([(page.name, name) for page, name in everywhere(r"`([a-z_/]+/[a-z_0-9]+\.(?:c|h|py))`")
                          if not any(source.endswith("/" + name) for source in sources)], [])


if __name__ == "__main__":
    main()
