from django.contrib.auth.models import Group, Permission, User
from django.core.management.sql import emit_post_migrate_signal
from django.urls import reverse

from dedupsite.access.groups import ROLES, provide_groups
from tests.support.pages import address, words


def held(name):
    return set(Group.objects.get(name=name).permissions.values_list("codename", flat=True))


def test_an_operator_has_every_permission_over_the_data_and_none_over_users(db):
    data = Permission.objects.filter(content_type__app_label__in=["catalog", "jobs", "review"])
    # Whoever registers a queue chooses what the server connects to, and where it writes.
    data = data.exclude(codename__in=[f"{verb}_crawlqueue" for verb in ("add", "change", "delete")])
    assert held("Viewer") < held("Reviewer") < held("Operator") == {p.codename for p in data}
    assert held("Viewer") == {p.codename for p in data if p.codename.startswith("view_")}


def test_migrating_adds_new_permissions_and_keeps_an_administrators_changes(db, monkeypatch):
    group, before = Group.objects.get(name="Viewer"), held("Viewer")
    group.permissions.remove(Permission.objects.get(codename="view_job"))
    group.permissions.add(Permission.objects.get(codename="add_upload"))
    group.name = "Readers"
    group.save()
    monkeypatch.setitem(ROLES, "Viewer", ROLES["Viewer"] | {"catalog.view_later"})
    provide_groups()
    record = Permission.objects.get(codename="view_record").content_type
    Permission.objects.create(codename="view_later", content_type=record)
    emit_post_migrate_signal(0, False, "default")
    assert held("Readers") == before - {"view_job"} | {"add_upload", "view_later"}
    assert not Group.objects.filter(name="Viewer").exists()


def test_a_deleted_group_comes_back_whole(db):
    before = held("Reviewer")
    Group.objects.get(name="Reviewer").delete()
    provide_groups()
    assert held("Reviewer") == before


def test_a_new_user_is_staff_unless_told_otherwise_and_then_there_is_a_warning(admin_client):
    page = reverse("admin:auth_user_add")
    assert admin_client.get(page).context["adminform"].form["is_staff"].value() is True
    data = {"username": "ann", "password1": "a long phrase", "password2": "a long phrase"}
    data["groups"] = Group.objects.get(name="Viewer").pk
    assert "cannot sign in without staff" in words(admin_client.post(page, data, follow=True))


def test_uploading_does_not_grant_adding_collections(client, db):
    user = User.objects.create_user("ann", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="add_upload"))
    client.force_login(user)
    assert "you may not add one" in words(client.post(address("upload_example")))
