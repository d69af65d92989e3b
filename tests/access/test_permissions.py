"""Each action against the permissions that the manual names. A new action needs a row in NEEDS."""

import pytest
from django.conf import settings
from django.contrib.auth.models import Permission, User

from dedupsite.jobs.models import CrawlQueue
from tests.access.test_every_route import ROUTES, world  # noqa: F401
from tests.support.routes import address_of, attempt, payload, registered

SEE_URLS = "catalog.view_collection catalog.view_record"
COMPARE = f"{SEE_URLS} catalog.view_upload"
DECIDE = f"{SEE_URLS} review.view_cluster review.add_decision"
UNDO = f"{SEE_URLS} review.view_cluster review.change_decision"
CHANGE = "catalog.change_collection"
CONTROL = "jobs.control_crawlqueue"
UPLOAD_TO_NEW = "catalog.add_upload catalog.add_collection"


def rows(prefix, names, permissions):
    return {prefix + name: permissions.split() for name in names.split()}


def stock(app, model, actions="add change delete"):
    return {f"admin:{app}_{model}_{each}": [f"{app}.{each}_{model}"] for each in actions.split()}


NEEDS = {
    **rows("", "set_language admin:logout admin:password_change admin:api_token_changelist", ""),
    **rows("admin:", "api_token_revoke", "api.delete_token"),
    **stock("auth", "group"),
    **stock("auth", "user", "change delete"),
    **rows("admin:auth_user_", "add", "auth.add_user auth.change_user"),
    **rows("admin:auth_user_", "password_change lockouts", "auth.change_user"),
    **rows("admin:jobs_job_", "changelist cancel retry dismiss", "jobs.change_job"),
    **stock("jobs", "schedule"),
    **rows("admin:jobs_schedule_", "run", "jobs.change_schedule"),
    **stock("jobs", "crawlqueue"),
    **rows("admin:jobs_crawlqueue_", "pause resume retry purge", CONTROL),
    **rows("admin:catalog_", "collection_send upload_send", f"{CONTROL} catalog.view_record"),
    **{name: ["jobs.manage_rq"] for name in ROUTES if name.startswith("django_rq:")},
    **stock("catalog", "collection"),
    **rows("admin:catalog_collection_", "find exports", SEE_URLS),
    **rows("admin:catalog_collection_", "forget", "catalog.forget_record"),
    **rows("admin:catalog_collection_", "rules preview rules_cancel export_delete", CHANGE),
    **rows("admin:catalog_upload_", "add example", UPLOAD_TO_NEW),
    **rows("admin:catalog_upload_", "cancel retry reading", "catalog.change_upload"),
    **rows("admin:catalog_upload_", "delete", "catalog.delete_upload"),
    **rows("admin:catalog_upload_", "compare map_start", COMPARE),
    **rows("admin:catalog_upload_", "ignore_text", CHANGE),
    **rows("admin:catalog_upload_", "map_correct", "review.add_decision"),
    **rows("admin:catalog_upload_", "map_undo", "review.change_decision"),
    **rows("admin:review_cluster_", "decide bulk keep exclude", DECIDE),
    **rows("admin:review_cluster_", "undo", UNDO),
    **rows("admin:review_cluster_", "choose settings", CHANGE),
    **rows("api:", "check_urls upload_file", "catalog.add_upload"),
    **rows("api:", "list_collections create_collection", "catalog.add_collection"),
    **rows("api:", "get_advice change_advice get_ignored_text change_ignored_text", CHANGE),
    **rows("api:", "decide keep_dropped_url exclude_trap", DECIDE),
    **rows("api:", "undo_decision", UNDO),
    **rows("api:", "start_export", SEE_URLS),
    **rows("api:", "start_comparison start_map", COMPARE),
    **rows("api:", "correct_map", "review.add_decision"),
    **rows("api:", "undo_map_correction", "review.change_decision"),
}
# The schedule that ROUTES saves clears old exports, which are other people's too.
NEEDS["admin:jobs_schedule_add"].append(CHANGE)
NEEDS["admin:jobs_schedule_change"].append(CHANGE)
# These refuse by showing their list or form again, and not with status 403.
SHOWN_AGAIN = {
    ("admin:jobs_job_changelist", "jobs.change_job"),
    ("admin:jobs_schedule_add", CHANGE),
    ("admin:jobs_schedule_change", CHANGE),
    ("admin:catalog_upload_add", "catalog.add_collection"),
    ("admin:catalog_upload_example", "catalog.add_collection"),
}


def test_every_action_has_a_row():
    """A route that is in no table fails too. That the others write nothing is tested beside it."""
    reading = {
        name
        for name, route in ROUTES.items()
        if route.change is None and route.ask is None and not name.startswith("django_rq:")
    }
    assert set(registered()) - reading == set(NEEDS)


@pytest.mark.embedded  # No permission depends on the database.
def test_an_action_needs_each_permission_of_its_row_and_no_other_that_changes(client, world):  # noqa: F811
    every = {f"{p.content_type.app_label}.{p.codename}": p for p in Permission.objects.all()}
    viewing = {name for name in every if ".view_" in name}
    user, arguments = User.objects.create_user("tried", is_staff=True), registered()
    client.force_login(user)
    session = client.session.session_key

    def post(name, permissions):
        route = ROUTES[name]
        client.cookies[settings.SESSION_COOKIE_NAME] = session  # A new password replaces it.
        user.user_permissions.set([every[each] for each in permissions])
        options = {"content_type": "application/json"} if route.json else {}
        options |= {"headers": route.headers(user)} if route.headers else {}
        address = address_of(name, route, arguments[name], world)
        return attempt(
            getattr(client, route.method), address, data=payload(route, world), **options
        )

    faults = []
    with CrawlQueue.objects.get().open() as queue:
        queue.put_many(["dead", "waiting"])
        queue.lease().bury("gone")
        for name, needed in NEEDS.items():
            if name.endswith("_resume"):
                queue.pause()
            before = queue.counts()
            for lacking in needed:
                outcome = post(name, every.keys() - {lacking})
                refused = outcome.status in (403, 404) or (name, lacking) in SHOWN_AGAIN
                if outcome.written or queue.counts() != before or not refused:
                    faults.append(f"{name} works without {lacking}")
        queue.resume()
        for name, needed in NEEDS.items():
            if needed:
                before, outcome = queue.counts(), post(name, viewing | {*needed})
                only_reads = ROUTES[name].change is None and CONTROL not in needed
                changed = outcome.written or queue.counts() != before or only_reads
                if outcome.status >= 400 or outcome.refused or not changed:
                    faults.append(f"{name} does not work with {needed} ({outcome.status})")
        assert queue.counts() == (0, 0, 0, False)
    assert not faults, "\n".join(faults)
