from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from dedupsite.deployment.health import health
from dedupsite.jobs.views import rq_routes

urlpatterns = [
    path("health", health, name="health"),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/rq/", include(rq_routes())),
    path("admin/", admin.site.urls),
    path("api/", include("dedupsite.api.urls")),
]
