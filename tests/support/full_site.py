"""A site with something on every page. Its names are Chinese, so that any English is ours."""

from django.contrib.auth.models import Group, User
from django.test import Client

from dedupsite.api.tokens import create_token
from dedupsite.catalog.exports import correct_move, start_comparison, start_map, url_key
from dedupsite.catalog.exports.downloads import start_export
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.models import host_key
from dedupsite.catalog.rules.preview import start_preview
from dedupsite.frontier import open_queue
from dedupsite.jobs.control import cancel
from dedupsite.jobs.models import CrawlQueue, Schedule
from dedupsite.jobs.schedules.runs import run_now
from dedupsite.review.decisions.decide import decide
from dedupsite.review.decisions.traps import exclude_trap, listed_traps
from dedupsite.review.decisions.undo import undo
from dedupsite.review.models import Action, Decision
from dedupsite.review.queue.filters import Filter, current_clustering, members_of
from dedupsite.review.suggestions.search import request_search
from filters.rules import Rules
from tests.support.crawls import SITE, rows
from tests.support.schedules import work_without_pauses
from tests.support.texts import article, edited
from tests.support.uploads import current, fresh, queued

ROLES = {"Viewer": "小观", "Reviewer": "小审", "Operator": "小操", "admin": "主管"}
_LONG = "https://example.com/" + "a-very-long-path-with-no-place-to-break" * 6


def fill_site(settings, folder):
    """Return each role's user, and the pages to which only a form leads."""
    users = {}
    for role, name in ROLES.items():
        users[role] = User.objects.create_user(
            name, "", "x", is_staff=True, is_superuser=role == "admin"
        )
        users[role].groups.set(Group.objects.filter(name=role))
        create_token(users[role], "爬虫")
    for _ in range(settings.AXES_FAILURE_LIMIT):
        Client().post("/admin/login/", {"username": "路人", "password": "wrong"})

    old, new = (queued(_crawl(n), "书店", f"第{n}次") for n in (1, 2))
    listed = queued(_list(), "商店", "清单")
    queued(["https://example.com/1,https://example.com/2"] * 3, "商店", "两列")
    queued([f"https://example.com/{n},{n}.5,备注" for n in range(3)], "商店", "无表头")
    queued(["网址,备注", "/a,甲"], "商店", "相对路径")
    queued(["<!doctype html><html><p>你好"], "商店", "网页")
    cancel(queued(_list(), "商店", "取消").job)
    work_without_pauses()
    request_search(old.collection_id)
    comparison = start_comparison(fresh(old), fresh(new))
    migration_map = start_map(old, new)
    preview = start_preview(listed.collection, Rules.of("aggressive"))
    start_export(table_of(listed.collection, None, "report"), "csv", users["Viewer"])
    _decide(current("商店"), users["Reviewer"])
    _schedule(settings, listed.collection_id, folder)
    work_without_pauses()

    migration_map.refresh_from_db()
    correct_move(migration_map, url_key(f"{SITE}/1"), None, users["Reviewer"])
    with open_queue(f"disk://{folder}/queue", name="队列") as crawling:
        crawling.put("https://example.com/")
    CrawlQueue.objects.create(name="队列", url=f"disk://{folder}/queue")
    queued(_list(), "等待", "排队")
    shop = listed.collection.get_absolute_url()
    queue = f"/admin/review/cluster/{listed.collection_id}/"
    return users, {
        "Viewer": [
            comparison.get_absolute_url(),
            f"{comparison.get_absolute_url()}?by=url&show=gone",
            migration_map.get_absolute_url(),
            f"{shop}?q=item",
            f"{shop}hosts/{host_key('example.com')}/",
            *(f"{listed.get_absolute_url()}?show={show}" for show in ("duplicate", "rejected")),
            f"{shop}?status=0",
            f"{queue}?state=any&host=example.com",
        ],
        "Operator": [f"{shop}rules/{preview.pk}/"],
    }


def _crawl(number):
    def page(n, text=None):
        return {
            "title": "标题",
            "text": text or article(n, chinese=True),
            "time": "2026-01-05T10:00",
        }

    pages = [(f"/{n}{query}", page(n)) for n in range(6) for query in ("", "?ref=mail")]
    near = article(9, chinese=True)
    pages += [("/near", page(9)), ("/nearly", page(9, edited(near, number).replace("typo", "错")))]
    return rows(*pages, ("/gone", {"status": 404}), (f"/only-{number}", page(20 + number)))


def _list():
    paths = [f"/item/{n}?c={colour}" for n in (1, 2, 3) for colour in ("red", "blue")]
    paths += [f"/{page}?q={n}" for page in "stuv" for n in range(3)]
    paths += ["/a?utm_source=x", "/a", "/a/b/a/b/a/b/a/b", "/c/d/d/d/d/d"]
    urls = [f"https://example.com{path}" for path in paths]
    return [*urls, f"{_LONG}?n=1", f"{_LONG}?n=2", "https://EXAMPLE.com/a", "javascript:;", "/path"]


def _decide(collection, user):
    def about(part, action, **fields):
        clustering = current_clustering(collection)
        cluster = Filter("params").select(clustering).get(pattern__contains=part)
        last = members_of(clustering, [cluster])[cluster.pk][-1]
        decision = Decision(collection=collection, action=action, user=user, **fields)
        decide(decision, cluster.pk, cluster.version, None if fields else last)
        return decision

    about("/item/2", Action.KEEP)
    about("/s?", Action.TAKE_OUT)
    about("/t?", Action.KEEP, standing=True)
    undo(about("/u?", Action.KEEP_ALL, standing=False), user)
    exclude_trap(collection, listed_traps(collection)[0][0], user)


def _schedule(settings, collection_id, folder):
    """Its export fails, as a file is where its folder should be."""
    settings.FILES_ROOT = folder
    (folder / "出口").write_text("")
    chores = {
        "export": {"folder": "出口", "format": "csv"},
        "import": {"folder": "入口"},
    }
    own = {"name": "每夜", "cron": "0 3 * * *", "time_zone": "UTC", "chores": chores}
    run_now(Schedule.objects.create(collection_id=collection_id, **own).pk)
