"""Takes examples from the manual, so that what is tested is what is written."""

import re

from tests.support.commands import ROOT


def example(page, start):
    """Return the page's one code block that starts so."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (block,) = [block for block in blocks if block.startswith(start)]
    return block
