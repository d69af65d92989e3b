from django.contrib import admin

from dedupsite.api import views
from dedupsite.api.models import Token
from dedupsite.routes import RoutedAdmin


@admin.register(Token)
class TokenAdmin(RoutedAdmin):
    stock_routes = ()
    routes = {"changelist": ("", views.tokens), "revoke": ("<key:pk>/revoke/", views.revoke)}
