"""Who may read and who may change, for every route. A new route needs a line in ROUTES."""

from io import BytesIO

import pytest
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.models import Group, User
from django.contrib.contenttypes.models import ContentType

from dedupsite.api.tokens import create_token
from dedupsite.catalog.exports import start_comparison, start_map, url_key
from dedupsite.catalog.exports.downloads import start_export
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.models import Dropped, host_key
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.rules.preview import start_preview
from dedupsite.jobs.control import cancel
from dedupsite.jobs.models import CrawlQueue, Job
from dedupsite.review.decisions.traps import listed_traps
from dedupsite.review.queue.filters import current_clustering
from filters.rules import Rules
from tests.support.review import decided, queue, settle
from tests.support.routes import Route, Who, address_of, attempt, payload, registered, section
from tests.support.schedules import scheduled
from tests.support.uploads import current, imported, queued

ANYONE, STAFF, VIEWER, REVIEWER, OPERATOR, ADMIN, NOBODY = Who
PRIVATE = "confidential"  # In the names and the URLs, which only a viewer may see.
OLD = "the old password"
NEW = {"password1": "a new password", "password2": "a new password"}
OWN = {"old_password": OLD} | {f"new_{name}": value for name, value in NEW.items()}
SURE = {"post": "yes"}
SCHEDULE = {"name": "x", "cron": "@daily", "time_zone": "UTC", "clear": "on", "clear-days": 1}
RQ_NAMES = ("result_id", "key", "scheduler_name", "cron_job_name")
USERS_FIELD = "?app_label=auth&model_name=user&field_name=groups"
SEND = {"queue": "{crawl_queue}", "which": "all"}
KEEP = {"action": "keep", "version": "{cluster_version}"}


def both_uploads(world):
    return {"old": world["upload"], "new": world["later_upload"]}


def bearer(user):
    return {"Authorization": f"Bearer {create_token(user)[1]}"}


ROUTES = {
    "health": Route(ANYONE),
    "set_language": Route(ANYONE, ask=ANYONE, data={"language": "zh-hans"}),
    "/": Route(ANYONE, path="/"),
    "/admin/(?P<url>.*)$": Route(STAFF, path="/admin/jsi18n"),
    **section(
        "admin:",
        "upload",
        index=Route(STAFF),
        login=Route(ANYONE),
        logout=Route(ask=STAFF),
        password_change=Route(STAFF, STAFF, OWN),
        password_change_done=Route(STAFF),
        jsi18n=Route(STAFF),
        view_on_site=Route(STAFF),
        autocomplete=Route(ADMIN, query=USERS_FIELD),
        app_list=Route(VIEWER),
        review_app=Route(STAFF),
        api_app=Route(STAFF),
    ),
    **section(
        "admin:auth_group_",
        "group",
        changelist=Route(ADMIN),
        add=Route(ADMIN, ADMIN, {"name": "x"}),
        change=Route(ADMIN, ADMIN, {"name": "x"}),
        delete=Route(ADMIN, ADMIN, SURE),
        history=Route(ADMIN),
    ),
    "/admin/auth/group/<path:object_id>/": Route(STAFF, path="/admin/auth/group/1/"),
    **section(
        "admin:auth_user_",
        "user",
        changelist=Route(ADMIN),
        add=Route(ADMIN, ADMIN, {"username": "x", **NEW}),
        change=Route(
            ADMIN, ADMIN, {"username": "x", "date_joined_0": "2020-01-01", "date_joined_1": "0:00"}
        ),
        password_change=Route(ADMIN, ADMIN, NEW),
        lockouts=Route(ADMIN, ADMIN, {"attempt": "{attempt}"}),
        delete=Route(ADMIN, ADMIN, SURE),
        history=Route(ADMIN),
    ),
    "/admin/auth/user/<path:object_id>/": Route(STAFF, path="/admin/auth/user/1/"),
    **section(
        "admin:jobs_job_",
        "stopped_job",
        changelist=Route(
            VIEWER, OPERATOR, {"action": "retry", "_selected_action": "{stopped_job}"}
        ),
        add=Route(),
        change=Route(VIEWER),
        delete=Route(),
        history=Route(VIEWER),
        queues=Route(VIEWER),
        retry=Route(change=OPERATOR),
        dismiss=Route(change=OPERATOR, subject="failed_job"),
        cancel=Route(change=OPERATOR, subject="waiting_job"),
    ),
    **section(
        "admin:jobs_schedule_",
        "schedule",
        changelist=Route(VIEWER),
        add=Route(OPERATOR, OPERATOR, SCHEDULE),
        change=Route(VIEWER, OPERATOR, SCHEDULE),
        delete=Route(OPERATOR, OPERATOR, SURE),
        history=Route(VIEWER),
        run=Route(change=OPERATOR),
    ),
    "/admin/jobs/schedule/<path:object_id>/": Route(STAFF, path="/admin/jobs/schedule/1/"),
    **section(
        "admin:jobs_crawlqueue_",
        "crawl_queue",
        changelist=Route(VIEWER),
        add=Route(ADMIN, ADMIN, {"name": "x", "new_url": "{queue_url}"}),
        change=Route(VIEWER, ADMIN, {"name": "x"}),
        delete=Route(ADMIN, ADMIN, SURE),
        history=Route(VIEWER),
        # What these change is in the queue.
        **dict.fromkeys(("pause", "resume", "retry"), Route(ask=OPERATOR)),
        purge=Route(OPERATOR, ask=OPERATOR),
    ),
    "/admin/jobs/crawlqueue/<path:object_id>/": Route(STAFF, path="/admin/jobs/crawlqueue/1/"),
    # One guard is before all of these. What they change is in Redis.
    **{name: Route(OPERATOR) for name in registered() if name.startswith("django_rq:")},
    "/admin/jobs/job/<path:object_id>/": Route(STAFF, path="/admin/jobs/job/1/"),
    **section(
        "admin:catalog_collection_",
        "collection",
        changelist=Route(VIEWER),
        add=Route(OPERATOR, OPERATOR, {"name": "x"}),
        change=Route(VIEWER, OPERATOR, {"name": "x"}),
        delete=Route(OPERATOR, OPERATOR),
        history=Route(VIEWER),
        urls=Route(VIEWER),
        repeated=Route(VIEWER),
        hosts=Route(VIEWER),
        host=Route(VIEWER),
        record=Route(VIEWER),
        find=Route(ask=VIEWER, data={"q": "example.com"}),
        forget=Route(change=OPERATOR),
        rules=Route(VIEWER, OPERATOR, {"preview": ""}),
        preview=Route(OPERATOR, OPERATOR),
        rules_file=Route(VIEWER),
        rules_cancel=Route(OPERATOR, OPERATOR, subject="rekeyed"),
        download=Route(VIEWER),
        send=Route(OPERATOR, OPERATOR, SEND),
        exports=Route(VIEWER, ask=VIEWER, data={"what": "kept", "format": "text"}),
        export=Route(VIEWER),
        export_delete=Route(change=OPERATOR),  # That of someone else.
    ),
    **section(
        "admin:catalog_upload_",
        "upload",
        changelist=Route(VIEWER),
        add=Route(OPERATOR, OPERATOR, {"collection": "x", "text": "https://example.com/"}),
        send=Route(OPERATOR, OPERATOR, SEND),
        example=Route(change=OPERATOR),
        activity=Route(STAFF),
        change=Route(VIEWER),
        status=Route(VIEWER),
        download=Route(VIEWER),
        compare=Route(change=VIEWER, data={"other": "{later_upload}"}),
        comparison=Route(VIEWER),
        changes=Route(VIEWER),
        ignore_text=Route(change=OPERATOR, data={"patterns": "x"}),
        map_start=Route(change=VIEWER, data={"old": "{later_upload}"}),
        map=Route(VIEWER),
        map_correct=Route(change=REVIEWER, data={"page": "{old_page_key}", "choice": "none"}),
        map_undo=Route(change=REVIEWER, data={"page": "{old_page_key}"}),
        map_download=Route(VIEWER),
        reading=Route(VIEWER, OPERATOR, {"encoding": "utf-8"}),
        cancel=Route(change=OPERATOR, subject="waiting_upload"),
        retry=Route(change=OPERATOR, subject="stopped_upload"),
        delete=Route(OPERATOR, OPERATOR),
    ),
    **section(
        "admin:review_cluster_",
        "collection",
        changelist=Route(VIEWER),
        queue=Route(VIEWER),
        export=Route(VIEWER),
        texts=Route(VIEWER),
        suggestions=Route(VIEWER),
        choose=Route(change=OPERATOR, data={"search": ""}),
        detail=Route(VIEWER),
        log=Route(VIEWER),
        decision=Route(VIEWER),
        decide=Route(change=REVIEWER, data={"choice": "one", "version": "{cluster_version}"}),
        progress=Route(VIEWER),
        dropped=Route(VIEWER),
        keep=Route(change=REVIEWER),
        traps=Route(VIEWER),
        trap=Route(VIEWER),
        exclude=Route(change=REVIEWER),
        bulk=Route(change=REVIEWER, data={"choice": "one", "version": "{queue_version}"}),
        undo=Route(change=REVIEWER),
        settings=Route(OPERATOR, OPERATOR, {"method": "combined", "threshold": 0.5}),
    ),
    **section(
        "admin:api_token_",
        "token",
        changelist=Route(STAFF, STAFF, {"name": "x"}),
        revoke=Route(change=ADMIN),  # That of someone else.
    ),
    "api:openapi-json": Route(ANYONE),
    "api:openapi-view": Route(ANYONE),
    "api:api-root": Route(),
    "/api/^v1/$": Route(path="/api/v1/"),
    "/api/": Route(path="/api/"),
    **section(
        "api:",
        headers=bearer,
        check_urls=Route(change=OPERATOR, data={"urls": ["https://example.com/"]}, json=True),
        list_collections=Route(VIEWER, OPERATOR, {"name": "x"}, json=True),
        create_collection=Route(VIEWER, OPERATOR, {"name": "x"}, json=True),
        get_collection=Route(VIEWER),
        upload_file=Route(change=OPERATOR, data=lambda _: {"file": BytesIO(b"example.com/a")}),
        get_upload=Route(VIEWER, subject="upload"),
        get_job=Route(VIEWER, subject="job_id"),
        list_urls=Route(VIEWER),
        list_duplicates=Route(VIEWER),
        list_clusters=Route(VIEWER),
        list_members=Route(VIEWER, subject="cluster_id"),
        decide=Route(change=REVIEWER, data=KEEP, json=True, subject="cluster_id"),
        get_advice=Route(VIEWER, OPERATOR, {"purpose": "endpoints"}, json=True),
        change_advice=Route(VIEWER, OPERATOR, {"purpose": "endpoints"}, json=True),
        keep_dropped_url=Route(change=REVIEWER, subject="place"),
        get_decision=Route(VIEWER, subject="decision_id"),
        undo_decision=Route(change=REVIEWER, subject="decision_id"),
        start_export=Route(change=VIEWER, data={"what": "kept", "format": "text"}, json=True),
        get_export=Route(VIEWER, subject="export_id"),
        download_export=Route(VIEWER, subject="export_id"),
        start_comparison=Route(change=VIEWER, data=both_uploads, json=True),
        get_comparison=Route(VIEWER, subject="comparison_id"),
        list_changes=Route(VIEWER, subject="comparison_id"),
        list_site_changes=Route(VIEWER, subject="comparison_id"),
        get_ignored_text=Route(VIEWER, OPERATOR, {"patterns": ["x"]}, json=True),
        change_ignored_text=Route(VIEWER, OPERATOR, {"patterns": ["x"]}, json=True),
        start_map=Route(change=VIEWER, data=both_uploads, json=True),
        get_map=Route(VIEWER, subject="map_id"),
        list_mapped_pages=Route(VIEWER, subject="map_id"),
        correct_map=Route(
            change=REVIEWER, subject="map_id", data={"url": "{old_page}", "to": None}, json=True
        ),
        undo_map_correction=Route(
            change=REVIEWER, subject="map_id", data={"url": "{old_page}"}, json=True
        ),
        download_map=Route(VIEWER, subject="map_id"),
        list_traps=Route(VIEWER),
        exclude_trap=Route(change=REVIEWER, subject="trap_id"),
        get_rules=Route(VIEWER),
    ),
}


@pytest.fixture
def world(transactional_db, tmp_path):
    """The values that routes take, by the name of the argument or the subject."""
    urls = [f"https://example.com/{PRIVATE}/{page}?q={n}" for page in "ab" for n in (1, 2)]
    upload, owner = imported(urls, name=PRIVATE), User.objects.create_user("owner")
    export = start_export(table_of(upload.collection, upload, "report"), "csv", owner)
    later = imported([f"https://example.com/{PRIVATE}/a/a/a/a"], name=PRIVATE)
    comparison, migration_map = start_comparison(upload, upload), start_map(upload, upload)
    preview = start_preview(upload.collection, Rules.of("aggressive"))
    settle()
    decision = decided(queue()[0])
    settle()
    cluster = queue()[0]
    waiting, stopped = queued(urls, PRIVATE), queued(urls, PRIVATE)
    cancel(stopped.job)
    start_rekey(waiting.collection_id, Rules.of("aggressive"))
    return {
        **dict.fromkeys(("queue_index", "scheduler_index", "connection_index", *RQ_NAMES), 0),
        "app_label": "catalog",
        "attempt": AccessAttempt.objects.create(username="x", failures_since_start=5).pk,
        "cluster_id": cluster.pk,
        "cluster_version": cluster.version,
        "collection": upload.collection_id,
        "comparison_id": comparison.pk,
        "content_type_id": ContentType.objects.get_for_model(upload).pk,
        "crawl_queue": CrawlQueue.objects.create(name=PRIVATE, url=f"disk://{tmp_path}").pk,
        "queue_url": f"disk://{tmp_path}",
        "decision_id": decision.pk,
        "export_id": export.pk,
        "failed_job": Job.objects.create(kind="other", state="failed").pk,
        "format_name": "csv",
        "group": Group.objects.create(name="spare").pk,
        "host_key": host_key("example.com"),
        "job_id": preview.pk,
        "later_upload": later.pk,
        "map_id": migration_map.pk,
        "old_page": urls[0],
        "old_page_key": url_key(urls[0]).hex(),
        "trap_id": listed_traps(current())[0][0],
        "name": "c",
        "place": Dropped.objects.get().place,
        "queue_version": current_clustering(current()).version,
        "rekeyed": waiting.collection_id,
        "schedule": scheduled({"import": {"folder": PRIVATE}}).pk,
        "stopped_job": stopped.job_id,
        "stopped_upload": stopped.pk,
        "token": create_token(owner)[0].pk,
        "upload": upload.pk,
        "user": owner.pk,
        "waiting_job": waiting.job_id,
        "waiting_upload": waiting.pk,
    }


@pytest.fixture
def visitors(transactional_db, client):
    """Each kind of visitor's user and session key."""
    found = {ANYONE: (None, "")}
    for who in (STAFF, VIEWER, REVIEWER, OPERATOR, ADMIN):
        user = User.objects.create_user(who.name, "", OLD, is_staff=True, is_superuser=who == ADMIN)
        user.groups.set(Group.objects.filter(name=who.name.title()))
        client.cookies.clear()
        client.force_login(user)
        found[who] = (user, client.session.session_key)
    return found


def test_every_route_says_who_may_use_it():
    assert set(registered()) == set(ROUTES)


@pytest.mark.slow
@pytest.mark.embedded  # It is slow, and no permission depends on the database.
def test_each_visitor_reads_and_changes_only_what_the_table_says(client, world, visitors):
    faults, arguments = [], registered()
    # All reads come first, because a rollback does not bring a deleted file back.
    for changing in (False, True):
        for name, route in ROUTES.items():
            address = address_of(name, route, arguments[name], world)
            for who, (user, session) in visitors.items():
                if who == ADMIN and route.read < ADMIN and route.change != ADMIN:
                    continue  # A group has shown that the route works.
                client.cookies.clear()
                options = {}
                if user and route.headers:
                    options["headers"] = route.headers(user)
                elif user:
                    client.cookies[settings.SESSION_COOKIE_NAME] = session
                if changing:
                    options["data"] = payload(route, world)
                    options |= {"content_type": "application/json"} if route.json else {}
                method = route.method if changing else "get"
                outcome = attempt(getattr(client, method), address, **options)
                if fault := fault_of(route, who, changing, outcome):
                    faults.append(f"{method} {name} as {who.name}: {fault} ({outcome.status})")
    assert not faults, "\n".join(faults)


def fault_of(route, who, changing, outcome):
    stated = [each for each in (route.change, route.ask) if changing and each is not None]
    least = min(stated, default=route.read)
    may_write = changing and route.change is not None and who >= route.change
    if outcome.written and not may_write:
        return f"wrote to {sorted(outcome.written)}"
    if who < VIEWER and PRIVATE.encode() in outcome.content:
        return "showed data"
    if who < min(least, route.read if changing else NOBODY) and not outcome.refused:
        return "was not refused"
    if who >= least and (stated or not changing) and (outcome.refused or outcome.status >= 400):
        return "was refused"
    if may_write and not outcome.written:
        return "changed nothing, so the refusals prove nothing"
    return "failed" if outcome.status >= 500 else None


def test_stored_files_have_no_address(admin_client, transactional_db):
    name = imported(["https://example.com/"]).file.name
    assert (settings.MEDIA_ROOT / name).stat().st_mode & 0o077 == 0
    for prefix in ("/", "/files/", "/media/", "/static/", "/static/files/"):
        assert admin_client.get(prefix + name).status_code == 404
