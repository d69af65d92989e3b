from django.contrib import admin
from django.urls import path
from django.views.generic import RedirectView

from dedupsite.deployment.health import health

urlpatterns = [
    path("health", health, name="health"),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", admin.site.urls),
]
