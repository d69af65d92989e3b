"""Two crawls of a small shop: one page has moved, one stays, one was split, and one is gone."""

from tests.support.crawls import SITE, rows
from tests.support.texts import article


def _page(title, seed):
    return {"title": title, "text": article(seed)}


OLD_CRAWL = rows(
    ("/about", _page("About us", 1)),
    ("/story.php", _page("Our story", 2)),
    ("/mug.php", _page("Mug", 3)),
    ("/mug.php?utm_source=mail", _page("Mug", 3)),
    ("/jobs.php", {"title": "Vacancies"}),
)
NEW_CRAWL = rows(
    ("/about", _page("About us", 1)),
    ("/about-us", {"status": 301, "redirect": f"{SITE}/about"}),
    ("/blog/our-story", _page("Our story", 2)),
    ("/shop/red-mug", {"title": "Red mug", "text": f"{article(3)} It is red."}),
    ("/shop/blue-mug", {"title": "Blue mug", "text": f"{article(3)} It is blue."}),
    ("/red", {"status": 301, "redirect": f"{SITE}/shop/red-mug"}),
    ("/missing", {"status": 404}),
)
