from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models import Upload
from dedupsite.routes import ListAdmin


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
