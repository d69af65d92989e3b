"""Follows every link as each role, in both languages, on a phone and on a desk."""

import os
import re
import sys
from collections import deque
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from django.test import Client
from django.urls import resolve

from tests.access.test_every_route import ROUTES
from tests.support.catalogue import compiled_messages
from tests.support.full_site import fill_site
from tests.support.routes import Who

pytestmark = pytest.mark.embedded  # It is slow, and no page's look depends on the database.

INSPECT = (Path(__file__).parents[1] / "support/inspection.js").read_text()
WIDTHS = 1280, 375
# Of most routes one page is visited, and one with a query. These differ by what they are about.
SEVERAL = {
    "auth_user_change": 2,
    "catalog_collection_record": 3,
    "catalog_collection_urls": 3,
    "catalog_upload_change": 9,
    "catalog_upload_reading": 4,
    "review_cluster_decision": 3,
    "review_cluster_detail": 6,
    "review_cluster_dropped": 2,
    "review_cluster_queue": 3,
    "review_cluster_suggestions": 2,
    "review_cluster_traps": 2,
}
# django-rq's and Swagger's own pages. A link to them must work, but their looks are not ours.
FOREIGN = ("django_rq:", "api:")
# No link leads to these, or they are no whole page.
UNLINKED = {
    *(
        "activity",
        "status",
        "progress",
        "jsi18n",
        "autocomplete",
        "view_on_site",
        "password_change_done",
    ),
    *("review_app", "api_app", "review_cluster_changelist", "catalog_upload_add", "rules_cancel"),
}
# Names that Chinese keeps, beside those in our translations.
NAMES = """apache arc ascii axes burp cdxj dedupsite django english https kb ldap loc md nginx
noindex parquet utc"""
ROLE_NAMES = {"viewer", "reviewer", "operator"}  # On a group's own pages, its name is data.
SIDEWAYS = """() => [...document.querySelectorAll("html, body *")].filter((element) => {
  if (element.closest(".scrolls, select, textarea") || !element.checkVisibility()) return false;
  const { right, width } = element.getBoundingClientRect();
  const { overflowX } = getComputedStyle(element);
  const scrolls = element.matches("html") || overflowX === "auto" || overflowX === "scroll";
  const hidden = element.matches("button, input, .button") && width && right > innerWidth + 1;
  return hidden || scrolls && element.scrollWidth > element.clientWidth + 1;
}).map((element) => `${element.tagName}.${element.className}`).slice(0, 3)"""
AXE = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
  .filter(({ impact }) => impact === "serious" || impact === "critical")
  .flatMap(({ id, nodes }) => nodes.slice(0, 3)
    .map(({ html, any }) => `${id}: ${html.slice(0, 120)} ${any[0]?.message ?? ""}`))"""
# A refresh would change a page while it is looked at. Only ours wait for whole seconds.
NO_REFRESH = """{
  const later = setTimeout;
  setTimeout = (work, delay) => delay >= 1000 && delay % 1000 === 0 ? 0 : later(work, delay);
}"""


def english_in(text, names):
    """Return the English words, leaving out addresses, file names and codes."""
    prose = re.sub(r"[!-~]*(?:[/_=@*$]|\w\.\w|\d)[!-~]*", " ", text)
    return [word for word in re.findall(r"[A-Za-z]{2,}", prose) if word.lower() not in names]


def flags_in(text):
    return re.findall(r"(?<![-A-Za-z0-9])--[a-z][a-z-]*", text)


class Tour:
    def __init__(self, page, site, axe):
        self.page, self.site, self.axe = page, site, axe
        self.faults, self.routes, self.shapes = {}, set(), set()
        translations = re.sub(
            r"%\(\w+\)|\{[\w-]+\}|<[^>]*>", " ", " ".join(compiled_messages().values())
        )
        self.names = set(re.findall(r"[a-z]+", f"{translations} {NAMES}".lower()))

    def walk(self, who, language, starts):
        waiting, queued, kinds = deque(starts), set(starts), {}
        while waiting:
            address = waiting.popleft()
            route = resolve(unquote(urlsplit(address).path)).view_name
            query = dict(parse_qsl(urlsplit(address).query))
            query.pop("_changelist_filters", None)
            same = kinds.setdefault((route, query.get("show"), query.get("state"), bool(query)), [])
            if (
                len(same) < (1 if query else SEVERAL.get(route.removeprefix("admin:"), 1))
                or address in starts
            ):
                same.append(address)
                links = self.visit(who, language, route, address)
                waiting += [link for link in dict.fromkeys(links) if link not in queued]
                queued.update(links)

    def visit(self, who, language, route, address):
        def note(faults):
            for fault in faults:
                self.faults.setdefault(f"{route}: {fault}", f"{who.name} {language} {address}")

        self.routes.add(route)
        if re.search(r"download|export$|rules_file|changes$", route) or route.startswith(FOREIGN):
            answer = self.page.request.get(self.site + address)
            note([f"status {answer.status}"] * (not answer.ok))
            return []
        answer = self.page.goto(self.site + address)
        note([f"status {answer.status}"] * (not answer.ok and "status=0" not in address))
        found = self.page.evaluate(INSPECT)
        for post in found["posts"]:
            target = ROUTES[resolve(urlsplit(post).path).view_name]
            allowed = [least for least in (target.change, target.ask) if least is not None]
            own = re.search(r"/(revoke|exports/\d+/delete|rules|texts|job)/$", urlsplit(post).path)
            note([f"offers {post}"] * (who < min(allowed, default=target.read) and not own))
        names = self.names | ROLE_NAMES if "auth_group" in route else self.names
        for text in found["texts"]:
            note(f"flag {flag}" for flag in flags_in(text))
            if language == "zh-hans" and (words := english_in(text, names)):
                note([f"English {words} in {text[:80]!r}"])
        # Axe is slow, so it sees only the pages with an element that no earlier one had there.
        shapes = {(route, shape) for shape in found["shapes"]}
        novel, self.shapes = bool(shapes - self.shapes), self.shapes | shapes
        for width in WIDTHS:
            self.page.set_viewport_size({"width": width, "height": 800})
            note(f"sideways at {width}: {what}" for what in self.page.evaluate(SIDEWAYS))
            for scheme in ("dark", "light") if novel else ():
                self.page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
                self.page.evaluate(
                    self.axe + ";0" if (width, scheme) == (WIDTHS[0], "dark") else "0"
                )
                note(f"{scheme} {fault}" for fault in self.page.evaluate(AXE))
            if folder := os.environ.get("TEST_SCREENSHOTS"):
                name = re.sub(r"\W+", "-", f"{who.name} {language} {width}{address}")[:120]
                self.page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
        own = (link.partition("#")[0] for link in found["links"] if link.startswith(self.site))
        return [link.removeprefix(self.site) for link in own]


def test_the_checks_can_fail():
    assert english_in("第 1 行：File exists，见 a.txt 的 URL", {"url"}) == ["File", "exists"]
    assert flags_in("请选择一列（--column），见 a--b") == ["--column"]


@pytest.mark.slow
def test_every_page_works_for_each_role_in_each_language_and_size(
    page, live_server, settings, tmp_path
):
    axe = max(Path(sys.prefix).glob("axe-core-*/node_modules/axe-core/axe.min.js"), default=None)
    if axe is None:
        pytest.skip("needs axe-core, which ./run test installs with npm")
    users, unlinked = fill_site(settings, tmp_path)
    site = live_server.url.replace("localhost", "127.0.0.1")
    tour = Tour(page, site, axe.read_text())
    page.context.unroute("**/*")  # It would switch the browser's cache off.
    page.add_init_script(NO_REFRESH)

    for language in ("zh-hans", "en"):
        page.context.clear_cookies()
        page.context.add_cookies(
            [{"name": settings.LANGUAGE_COOKIE_NAME, "value": language, "url": site}]
        )
        tour.walk(Who.ANYONE, language, ["/admin/login/?unsent=1"])
        for role in ("admin", "Operator", "Reviewer", "Viewer"):
            who, client = Who[role.upper()], Client()
            client.force_login(users[role])
            session = {"name": settings.SESSION_COOKIE_NAME, "value": client.session.session_key}
            page.context.add_cookies([session | {"url": site}])
            more = [
                a for least, some in unlinked.items() if who >= Who[least.upper()] for a in some
            ]
            tour.walk(who, language, ["/admin/", *more])

    assert not tour.faults, "\n".join(f"{fault} [{where}]" for fault, where in tour.faults.items())
    pages = {
        name
        for name, route in ROUTES.items()
        if name.startswith("admin:") and route.read < Who.NOBODY
    }
    assert {name for name in pages - tour.routes if not name.endswith(tuple(UNLINKED))} == set()
