from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from dedupsite.deployment.health import health
from dedupsite.jobs.views.jobs import rq_routes

urlpatterns = [
    path("health", health, name="health"),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("language", set_language, name="set_language"),
    path("admin/rq/", include(rq_routes())),
    path("admin/", admin.site.urls),
    path("api/", include("dedupsite.api.urls")),
]
