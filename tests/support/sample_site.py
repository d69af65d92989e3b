"""A small site with something of everything, and a summary by which to compare two."""

import hashlib
import io
import json

from django.contrib.auth.models import Group, Permission, User
from django.db import connection

from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.export_kinds import WHAT, format_for
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.exports.writers import write_table
from dedupsite.catalog.models import RecordDetail, Text, Upload
from dedupsite.jobs.models import Job
from dedupsite.review.models import Decision
from tests.support.review import decided, queue, settle
from tests.support.uploads import current, imported, numbered


def fill():
    user = User.objects.create_user("安", password="right", is_staff=True)
    user.groups.add(Group.objects.get(name="Reviewer"))
    user.user_permissions.add(Permission.objects.get(codename="add_upload"))
    imported([*numbered(30), *numbered(5), "no URL", "https://例子.example/😀?a=%s\\'"])
    request = {"url": "https://example.com/", "method": "POST", "body": "a", "note": "注"}
    imported([json.dumps(request)], name="requests.jsonl")
    settle()
    decided(queue()[0], user=user)
    deleted = imported(numbered(3), "deleted").collection
    settle()
    start_deletion(deleted)
    settle()
    Job.objects.filter(pk=Job.objects.first().pk).update(after=Job.objects.last())
    # Escaped for a move, or in hex for a dump, this is longer than a statement may be.
    piece = b"\0\xff'" if connection.vendor == "sqlite" else b"\x80\xff\xfe"
    large = {"place": 999, "host_key": -1, "characters": 0, "content": piece * 3_400_000}
    Text.objects.create(collection=current(), digest=bytes(range(240, 256)), **large)
    RecordDetail.objects.create(collection=current(), place=999, columns="'😀" * 300_000)


def summary():
    found = {}
    for what in WHAT:
        write_table(
            table_of(current(), None, what), format_for(what, "jsonl"), output := io.BytesIO()
        )
        found[what] = output.getvalue().decode()
    large = Text.objects.get().content + RecordDetail.objects.get(place=999).columns.encode()
    return found | {
        "large": hashlib.sha256(large).hexdigest(),
        "decisions": [f"{d.user} {d.made_at} {d.group_key.hex()}" for d in Decision.objects.all()],
        "queue": [cluster.key for cluster in queue()],
        "jobs": [[j.pk, j.after_id, j.parent_id, j.arguments] for j in Job.objects.order_by("pk")],
        "permissions": sorted(User.objects.get(username="安").get_all_permissions()),
        "files": [upload.file.read().decode() for upload in Upload.objects.order_by("pk")],
    }
