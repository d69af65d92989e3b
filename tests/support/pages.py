"""Reads pages as a person would."""

import html
import re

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
