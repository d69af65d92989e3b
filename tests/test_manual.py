"""The manual's commands print what it shows, and its links lead somewhere."""

import re

import pytest

from tests.support.commands import ROOT
from tests.support.manual import one_off_commands, shell

GUIDES = ["clean", "tutorial", "collections", "corpus", "scrapy", "migration", "compare"]
GUIDES += ["cure", "review", "deployment", "zh"]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page):
    return re.findall(r"(?s)```(\w+)\n(.*?)```", page.read_text())


@pytest.mark.embedded
@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES)
def test_a_guides_commands_print_what_it_shows(guide, tmp_path, migrated_home):
    for name in ("examples", "dedupsite"):
        (tmp_path / name).symlink_to(ROOT / name)
    blocks = blocks_of(ROOT / "docs" / f"{guide}.md")
    assert blocks[0][0] == "console"
    for language, block in blocks:
        steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)
        if language == "sh":
            steps = [(command, "...\n") for command in one_off_commands(block)]
        for command, shown in steps:
            done = shell(command, tmp_path, DEDUPSITE_HOME=str(migrated_home))
            assert done.returncode == 0, f"{command}\n{done.stdout}"
            # A line of three dots stands for any lines.
            pattern = "(?s:.*)".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))
            assert re.fullmatch(pattern, done.stdout), f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path
