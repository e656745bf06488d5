"""The README and the pages under docs/, against the tree and the programs."""
import re

from harness import SOURCE, Scenario, main, run

PAGES = {path: path.read_text(encoding="utf-8") for path in [SOURCE / "README.md", *(SOURCE / "docs").glob("*.md")]}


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
        header = (SOURCE / "include" / "worldcache.h").read_text(encoding="utf-8")
        self.assertEqual([(page.name, name) for page, name in everywhere(r"\b(?:wc|WC)_\w+")
                          if not re.search(name if name.endswith("_") else rf"{name}\b", header)], [])

    def test_every_config_is_sound(self):
        for page, text in everywhere(r"^```yaml\n(.*?)^```"):
            if re.search("^worlds:", text, re.MULTILINE):
                with self.subTest(page=page.name, config=text):
                    (self.folder / "example.yaml").write_text(text, encoding="utf-8")
                    run("worldcached", "--config", self.folder / "example.yaml", "--check-config")


if __name__ == "__main__":
    main()
