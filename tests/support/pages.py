"""Reads pages as a person would."""

import html
import re

from django.contrib.auth.models import Group, User
from django.urls import reverse


def address(name, *arguments):
    return reverse(f"admin:catalog_{name}", args=arguments)


def words(response):
    """The page's visible text, on one line."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def link(response, relation):
    found = re.search(rf'rel="{relation}" href="([^"]*)"', response.text)
    return found and response.request["PATH_INFO"] + html.unescape(found[1])


def body(response):
    return b"".join(response.streaming_content).decode()


def submitted(client, response, form_id, **chosen):
    """Post a form of the page with its hidden fields, and with what was chosen."""
    form = re.search(rf'(?s)<form id="{form_id}".*?</form>', response.text)[0]
    hidden = re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', form)
    fields = {name: html.unescape(value) for name, value in hidden}
    return client.post(re.search(r' action="([^"]*)"', form)[1], fields | chosen)


def started(client, response):
    """Return the download that the page starts by itself, or None."""
    found = re.search(r'href="([^"]*)" data-download', response.text)
    return found and client.get(html.unescape(found[1]))


def signed_in(client, role):
    user = User.objects.create(username=role, is_staff=True)
    user.groups.set(Group.objects.filter(name=role))
    client.force_login(user)
    return client
