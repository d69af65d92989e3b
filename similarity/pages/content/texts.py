"""The text of a page's main content."""

from similarity.pages.content.blocks import has_price
from similarity.pages.content.main_content import ContentReader, MainContent


def main_text(content: MainContent, reader: ContentReader) -> str:
    """Return a line for each of its own blocks."""
    return "\n".join(filter(None, (b.shown for b in reader.own_blocks(content))))


def product_name(content: MainContent) -> str:
    """Return its heading if it has a price. Different products often share all their other text."""
    return (content.heading or content.visit.title) if any(map(has_price, content.texts)) else ""
