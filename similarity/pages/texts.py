"""The text of a page's main content."""

from filters import outlines
from filters.outlines import visible_text
from similarity.pages.blocks import has_price
from similarity.pages.main_content import ContentReader, MainContent


def main_text(content: MainContent, reader: ContentReader) -> str:
    """Return a line for each block, without menus and what every page has in that place."""
    repeats = reader.layout(content).repeats
    own = (b for b in content.main if outlines.NAVIGATION not in b.path and not repeats(b))
    return "\n".join(filter(None, (visible_text(block.text) for block in own)))


def product_name(content: MainContent) -> str:
    """Return its heading if it has a price. Different products often share all their other text."""
    return (content.heading or content.visit.title) if any(map(has_price, content.texts)) else ""
