"""The queue and a cluster's members, page by page, against the plain way of listing them."""

from functools import partial
from itertools import product

import pytest
from django.urls import reverse

from dedupsite.catalog.records.forget import forget_url
from dedupsite.db import cursors as paging
from dedupsite.review import sql
from dedupsite.review.clustering.groups import KINDS
from dedupsite.review.decisions import decide as deciding
from dedupsite.review.decisions import versions as vetting
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Cluster
from dedupsite.review.queue import ranking
from dedupsite.review.queue.filters import Filter, current_clustering, members_of
from dedupsite.review.queue.ranking import Ranking
from dedupsite.review.views import clusters
from tests.support.pages import words
from tests.support.review import clustered, decided, kept_paths, queue, settle
from tests.support.uploads import current, imported

pytestmark = pytest.mark.usefixtures("transactional_db")
SEARCHES = [f"/s?{names}={n}" for n in range(4) for names in ("a", "a&b", "b", "a&b&c")]


def walked(source, key_length):
    """Return the ids from the first page to the last, having checked the way back."""
    pages = [paging.page_from(source, {}, key_length)]
    while pages[-1].after:
        pages.append(paging.page_from(source, {"after": pages[-1].after}, key_length))
        assert paging.page_from(source, {"before": pages[-1].before}, key_length) == pages[-2]
    return [pk for page in pages for pk in page.ids]


def test_every_filter_pages_and_counts_as_its_rows_say(monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)
    monkeypatch.setattr(ranking, "_MOST_COUNTED", 5)
    shapes = ["list{0}?page={1}", "item{0}/{1}", "item{0}/1?colour={1}", "x{0}?utm_source={1}"]
    imported(
        f"https://{host}.org/{shape.format(n, member)}"
        for host, shape, n in product("ab", shapes, range(3))
        for member in range(2 + n % 2)
    )
    imported(f"https://{host}.org/{path}" for host in "ab" for path in ("about", "About"))
    settle()
    for cluster in queue(kind="params")[::4]:
        decided(cluster)
    clustering = current_clustering(current())
    rows = list(Cluster.objects.order_by("-size", "-pk"))
    for kind, host, state, most in product(
        ["", *KINDS], ["", "a.org"], ["", "decided", "any"], [None, 2]
    ):
        wanted = [
            row
            for row in rows
            if (kind == row.kind if kind else not row.twin)
            and host in row.pattern
            and state in ("any", "" if row.undecided else "decided")
            and row.size <= (most or row.size)
        ]
        ranked = Ranking(clustering, Filter(kind, host, None, most, state))
        assert walked(ranked.keys, 2) == [row.pk for row in wanted]
        surplus = sum(row.surplus for row in wanted[:6])
        assert ranked.tally() == (min(len(wanted), 5), surplus, len(wanted) > 5)
    assert len(rows) == 46
    assert Ranking(clustering, Filter()).keys((10**19 - 1, 10**19 - 1), True, 9) == []


@pytest.mark.parametrize("merged", [64, 2])
def test_members_of_several_name_sets_come_in_order(monkeypatch, merged):
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)
    monkeypatch.setattr(sql, "_MOST_MERGED", merged)
    clustered(SEARCHES)
    clustering, (cluster,) = current_clustering(current()), queue()
    places = walked(partial(sql.member_keys, clustering, cluster), 1)
    assert places == members_of(clustering, [cluster])[cluster.pk] == list(range(1, 17))


def test_parameters_are_counted_in_the_first_members_and_on_request_in_more(
    admin_client, monkeypatch
):
    monkeypatch.setattr(clusters, "_MEMBERS_SAMPLED", 4)
    clustered(SEARCHES)
    path = reverse("admin:review_cluster_detail", args=[current().pk, queue()[0].pk])
    view = words(admin_client.get(path))
    assert "in the first 4 members · Count up to 30,000" in view
    assert " c 1 1 " in view
    assert " c 4 4 " in words(admin_client.get(path, {"count": 1}))


def test_a_large_cluster_is_checked_without_counting_unless_its_row_may_lag(monkeypatch):
    monkeypatch.setattr(deciding, "AT_ONCE", 5)
    clustered([*SEARCHES[:8], "/other", *SEARCHES[8:]])
    with pytest.raises(Refused, match="not one of the cluster's kept members"):
        decided(queue()[0], place=9)
    forget_url(current().pk, 2)
    with pytest.raises(Refused, match="has changed"):
        decided(queue()[0])
    settle()
    with monkeypatch.context() as patch:
        patch.setattr(vetting, "members_of", None)
        decided(queue()[0], place=10)
    settle()
    assert kept_paths() == ["/other", SEARCHES[8]]


def test_a_small_decision_leaves_a_huge_cluster_of_its_members_to_a_run(monkeypatch):
    monkeypatch.setattr(deciding, "_MOST_REFRESHED", 5)
    clustered([f"/item/{n}?a={value}" for n in range(4) for value in "xy"])
    decided(queue(kind="params")[0])
    assert (len(queue(kind="params")), queue(kind="template")[0].kept) == (3, 8)
    settle()
    assert queue(kind="template")[0].kept == 7
