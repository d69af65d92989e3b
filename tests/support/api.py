"""Calls the API as a program does."""

from django.contrib.auth.models import Permission, User
from django.test import Client

from dedupsite.api.tokens import create_token


def user_with(*codenames, **fields):
    user = User.objects.create(username=f"user{User.objects.count()}", **fields)
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    return user


class Caller:
    def __init__(self, user):
        self.user = user
        self.token, self.secret = create_token(user)

    def call(self, method, path, *args, headers=(), **options):
        client = Client(enforce_csrf_checks=True)
        headers = {"Authorization": f"Bearer {self.secret}", **dict(headers)}
        return getattr(client, method)(f"/api/v1{path}", *args, headers=headers, **options)

    def get(self, path, **query):
        return self.call("get", path, query)

    def post(self, path, body=None, headers=()):
        return self.call("post", path, body, content_type="application/json", headers=headers)

    def check(self, urls, key=None, collection="c", **fields):
        headers = {"Idempotency-Key": key} if key else {}
        return self.post(f"/collections/{collection}/check", {"urls": urls, **fields}, headers)

    def statuses(self, urls, **options):
        response = self.check(urls, **options)
        assert response.status_code == 200, response.text
        return [result["status"] for result in response.json()["results"]]

    def everything(self, path, **query):
        page = self.get(path, **query).json()
        rest = self.everything(path, **query | {"cursor": page["next"]}) if page["next"] else []
        return page["results"] + rest


def failure(response):
    return response.status_code, response.json()["detail"]
