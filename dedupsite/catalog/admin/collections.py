from typing import Any

from django.contrib import admin
from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.forms.collections import CollectionForm
from dedupsite.catalog.models import Collection
from dedupsite.catalog.views import collections, exports, records, rules, sending
from dedupsite.routes import RoutedAdmin


@admin.register(Collection)
class CollectionAdmin(RoutedAdmin):
    form = CollectionForm
    list_display = ("link", "records", "urls_kept", "created_at")
    list_display_links = None
    search_fields = ("name",)
    view_on_site = False

    stock_routes = ("changelist", "add", "change", "history")
    routes = {
        "urls": ("<key:pk>/", collections.urls),
        "repeated": ("<key:pk>/repeated/", collections.repeated),
        "hosts": ("<key:pk>/hosts/", collections.hosts),
        "host": ("<key:pk>/hosts/<key:host_key>/", collections.urls),
        "record": ("<key:pk>/records/<key:place>/", records.detail),
        "forget": ("<key:pk>/records/<key:place>/forget/", records.forget),
        "rules": ("<key:pk>/rules/", rules.edit),
        "preview": ("<key:pk>/rules/<key:job_id>/", rules.preview),
        "rules_file": ("<key:pk>/rules/file/", rules.download),
        "rules_cancel": ("<key:pk>/rules/cancel/", rules.cancel_change),
        "exports": ("<key:pk>/exports/", exports.index),
        "export": ("<key:pk>/exports/<key:export_id>/", exports.download),
        "export_delete": ("<key:pk>/exports/<key:export_id>/delete/", exports.delete),
        "find": ("<key:pk>/find/", records.find),
        "download": ("<key:pk>/download/", collections.download),
        "send": ("<key:pk>/send/", sending.send_collection),
        "delete": ("<key:pk>/delete/", collections.delete),
    }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Collection]:
        return Collection.objects.live().with_totals()

    def save_model(self, request: HttpRequest, obj: Collection, form: Any, change: bool) -> None:
        if change:
            # Only the name, and only while live: a job may have changed the rest meanwhile.
            live = Collection.objects.live().filter(pk=obj.pk)
            live.update(name=obj.name, name_digest=obj.name_digest)
        else:
            obj.pk = get_or_create_collection(obj.name).pk

    def response_post_save_change(
        self, request: HttpRequest, obj: Collection
    ) -> HttpResponseRedirect:
        return redirect(obj)

    @admin.display(description=_("name"), ordering="name")
    def link(self, collection: Collection) -> str:
        return render_to_string("catalog/link.html", {"target": collection})

    @admin.display(description=_("records"), ordering="records")
    def records(self, collection: Any) -> str:
        return intcomma(collection.records)

    @admin.display(description=_("URLs"), ordering="kept")
    def urls_kept(self, collection: Any) -> str:
        return intcomma(collection.kept)
