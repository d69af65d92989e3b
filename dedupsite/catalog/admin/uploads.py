from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models import Upload
from dedupsite.catalog.views import home, reading, sending, uploads
from dedupsite.routes import RoutedAdmin


@admin.register(Upload)
class UploadAdmin(RoutedAdmin):
    list_display = ("name", "collection", "state", "new", "duplicate", "rejected", "created_at")
    list_filter = (("collection", admin.RelatedOnlyFieldListFilter),)
    list_select_related = ("collection", "job")
    search_fields = ("name",)

    routes = {
        "add": ("add/", home.add),
        "example": ("example/", home.add_example),
        "activity": ("activity/", home.activity),
        "change": ("<key:pk>/", uploads.detail),
        "status": ("<key:pk>/status/", uploads.status),
        "download": ("<key:pk>/download/", uploads.download),
        "cancel": ("<key:pk>/cancel/", uploads.cancel),
        "reading": ("<key:pk>/reading/", reading.correct),
        "send": ("<key:pk>/send/", sending.send_upload),
        "delete": ("<key:pk>/delete/", uploads.remove),
        "retry": ("<key:pk>/retry/", uploads.retry),
    }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Upload]:
        return Upload.objects.live()

    @admin.display(description=_("state"))
    def state(self, upload: Upload) -> str:
        return render_to_string("catalog/upload_state.html", {"upload": upload})
