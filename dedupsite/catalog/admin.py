"""The stock lists of collections and uploads."""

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
from dedupsite.catalog.models import Collection, Upload
from dedupsite.routes import ListAdmin


@admin.register(Collection)
class CollectionAdmin(ListAdmin):
    form = CollectionForm
    list_display = ("link", "records", "urls_kept", "created_at")
    list_display_links = None
    search_fields = ("name",)
    view_on_site = False

    stock_routes = ("changelist", "add", "change", "history")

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


@admin.register(Upload)
class UploadAdmin(ListAdmin):
    list_display = ("name", "collection", "state", "new", "duplicate", "rejected", "created_at")
    list_filter = (("collection", admin.RelatedOnlyFieldListFilter),)
    list_select_related = ("collection", "job")
    search_fields = ("name",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Upload]:
        return Upload.objects.live()

    @admin.display(description=_("state"))
    def state(self, upload: Upload) -> str:
        return render_to_string("catalog/upload_state.html", {"upload": upload})
