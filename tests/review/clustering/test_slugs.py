import pytest

from dedupsite.review.settings import change_settings
from similarity import cluster_urls
from tests.support.review import SITE, clustered, decided, kept_paths, queue, settle
from tests.support.uploads import current

pytestmark = pytest.mark.usefixtures("transactional_db")

NAMES = ["Voltorb", "Pikachu", "Eevee", "Onix", "Abra", "Ditto", "Mew", "Golem", "Zubat", "Psyduck"]
CARDS = [f"/{name}-Pokemon-Card?side={side}" for name in NAMES for side in (1, 2)]


def templates():
    return {c.pattern: c.size for c in queue(kind="template", state="any")}


def test_uploads_that_crowd_a_position_together_give_the_clusters_of_one_file():
    for end in (6, 12, 18, 20):
        clustered(CARDS[max(0, end - 6) : end])
        found = cluster_urls([SITE + path for path in CARDS[:end]], "template")
        assert templates() == {c.pattern: len(c.members) for c in found}
    assert templates() == {SITE + "/{slug}?side": 20}


def test_a_standing_decision_does_not_grow_with_its_template():
    clustered(CARDS[:2])
    decided(queue(kind="template")[0], standing=True)
    clustered([*CARDS[2:], "/Voltorb-Pokemon-Card?side=3"])
    assert kept_paths() == [CARDS[0], *CARDS[2:]]


def test_a_collection_joins_languages_on_request():
    clustered(["/fr/about", "/de/about"])
    assert templates() == {}
    change_settings(current(), languages=True)
    settle()
    assert templates() == {SITE + "/{lang}/about": 2}
