"""A real nginx and a real Apache load the redirect map, and do as it says."""

import shutil
import subprocess
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import unquote

import pytest
from ada_url import URL

from dedupsite.stack.services import free_port
from similarity.audit.apache import apache_lines
from similarity.audit.nginx import nginx_lines
from similarity.audit.redirects import Redirect
from similarity.audit.servers import count_left_out
from tests.support.commands import wait_for

SITE = "https://example.com"
MAP = {
    f"{SITE}/A": f"{SITE}/a",
    f"{SITE}/Case": f"{SITE}/upper",
    f"{SITE}/case": f"{SITE}/lower",
    "http://example.com/a": f"{SITE}/a",
    "https://www.example.com/a": f"{SITE}/a",
    "http://example.com/two": f"{SITE}/plain",
    f"{SITE}/two": f"{SITE}/secure",
    "http://example.com/plain-old": "http://example.com/plain-new",
    f"{SITE}/a?x=1&y=(2)*+": f"{SITE}/a",
    f"{SITE}/a.b": f"{SITE}/b?q=%20%1&r",
    f"{SITE}/it's?q=it's": f"{SITE}/its?q=it's",
    f"{SITE}/旧 页?词=值": f"{SITE}/新#节",
    "https://例子.test/%e6%97%a7": "https://new.test/",
    f'{SITE}/c?$host${{HOME}}%{{x}}\\"; }} return 500; #': f"{SITE}/d?$host${{HOME}}%{{x}}$1\\\";'",
    f"{SITE}/e%2Ff;g=1": f"{SITE}/e",
    f"{SITE}/why%3F?to=%3f,x:y\\": f"{SITE}/why?q=why?",
    "http://example.com:8080/e": f"{SITE}/e",
    "http://[2001:db8::1]:8080/e": f"{SITE}/e",
    f"{SITE}/{'long' * 200}": f"{SITE}/a",
    f"{SITE}/{'长' * 300}": f"{SITE}/{'x' * 3000}",
}
REFUSED = [
    (f"{SITE}/app#/route", f"{SITE}/a"),
    (f"{SITE}/{'long' * 2000}", f"{SITE}/a"),
    (f"{SITE}/down", "http://example.com/down"),
    (f"{SITE}/self", f"{SITE}/self#top"),
    (f"{SITE}/empty", f"{SITE}/empty?"),
    (f"{SITE}/amp?x", f"{SITE}/amp?x&"),
    (f"{SITE}/%e9%a1%b5", f"{SITE}/页"),
    (f"{SITE}/ping", f"{SITE}/pong"),
    (f"{SITE}/pong", f"{SITE}/ping"),
    (f"{SITE}/upper", f"{SITE}/lower"),
    (f"{SITE}/A", f"{SITE}/second-answer"),
    ("https://ann@example.com/private", f"{SITE}/a"),
    ("ftp://example.com/file", f"{SITE}/a"),
    ("no URL", f"{SITE}/a"),
]
UNTOUCHED = [
    *MAP.values(),
    *(f"{SITE}/{path}" for path in ("aXb", "A?x", "A/", "CASE", "app", "down", "self")),
    *(f"{SITE}/{path}" for path in ("empty", "ping", "pong", "private")),
    f"{SITE}/plain-old",
    f"{SITE}/strict",
    "http://example.com:8080/strict",
    "https://other.test/A",
]
NGINX = """daemon off; master_process off; pid {folder}/pid; events {{}}
error_log {folder}/log warn;
http {{ access_log off; client_body_temp_path {folder}; proxy_temp_path {folder};
fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
map_hash_bucket_size 32; map_hash_max_size 16; map $uri $own {{ /own 1; }}
server {{ listen 127.0.0.1:{port}; {lines}
if ($own) {{ return 302 https://own.test/; }}
error_page 403 /missing; location = /missing {{ return 404; }} location / {{ return 403; }} }}
include {folder}/*.map; }}"""
APACHE = """LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule rewrite_module /usr/lib/apache2/modules/mod_rewrite.so
ServerName localhost
User nobody
Group nogroup
Listen 127.0.0.1:{port}
PidFile {folder}/pid
ErrorLog {folder}/log
DocumentRoot {folder}
MaxKeepAliveRequests 0
<VirtualHost *>
AllowEncodedSlashes NoDecode
Include {folder}/*.map
RewriteRule ^/own$ https://own.test/ [R=302,L]
RewriteRule ^ - [R=404]
</VirtualHost>
"""
SERVERS = {
    "nginx": (NGINX, nginx_lines, ["-e", "stderr", "-c"]),
    "apache2": (APACHE, apache_lines, ["-X", "-f"]),
}


def redirects(pairs):
    return [Redirect(source, target, "", False) for source, target in pairs]


@contextmanager
def serving(name, folder, *maps):
    """Install each map as its first lines say, and yield a connection to the server."""
    if not (program := shutil.which(name, path="/usr/sbin:/usr/local/sbin:/usr/bin")):
        pytest.skip(f"{name} is not installed")
    (config, spell, options), port = SERVERS[name], free_port("127.0.0.1", 0)
    texts = ["".join(spell(each)) for each in maps]
    for number, text in enumerate(texts):
        (folder / f"{number}.map").write_text(text)
    lines = [line[1:] for text in texts for line in text.splitlines() if line.startswith("#    ")]
    (folder / "config").write_text(config.format(folder=folder, port=port, lines="".join(lines)))

    def is_up():
        assert server.poll() is None, (folder / "log").read_text()
        with suppress(ConnectionError):
            connection.connect()
            return True

    with (
        subprocess.Popen([program, *options, folder / "config"], start_new_session=True) as server,
        closing(HTTPConnection("127.0.0.1", port)) as connection,
    ):
        try:
            wait_for(is_up)
            yield connection
        finally:
            server.kill()


def location(server, url, method="GET", path="", host=""):
    url = URL(url)
    headers = {"Host": host or url.host, "X-Forwarded-Proto": url.protocol[:-1]}
    server.request(method, path or url.pathname + url.search, headers=headers)
    response = server.getresponse()
    response.read()
    assert response.status in (301, 404) or url.pathname == "/own"
    assert response.headers["Vary"] is None
    return response.headers["Location"] or ""


@pytest.mark.parametrize("more", [0, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SERVERS)
def test_a_server_redirects_as_the_map_says_and_nothing_else(name, more, tmp_path):
    pairs = MAP | {f"{SITE}/old/{'n' * (n % 4)}{n}": f"{SITE}/new/{n}" for n in range(more)}
    given = redirects([*pairs.items(), *REFUSED, *MAP.items()])
    given.append(Redirect("http://example.com/strict", f"{SITE}/a", "", True))
    other = {f"https://second.test/{n}": f"https://second.test/{n}/" for n in range(more + 1)}
    with serving(name, tmp_path, given, redirects(other.items())) as server:
        for source, target in (pairs | other | {given[-1].source: given[-1].target}).items():
            assert unquote(to := location(server, source)) == unquote(URL(target).href), source
            assert location(server, to) == ""
        for source in MAP:
            assert location(server, source, "HEAD")
            assert not any(location(server, source, m) for m in ("POST", "PUT", "DELETE"))
        assert [url for url in UNTOUCHED if location(server, url)] == []
        assert location(server, SITE, path="/it's?q=it's") == f"{SITE}/its?q=it%27s"
        assert location(server, "https://例子.test/旧") == "https://new.test/"
        assert location(server, f"{SITE}/two", host="EXAMPLE.com.:443") == f"{SITE}/secure"
        assert location(server, "http://example.com:81/A") == f"{SITE}/a"
        for number in range(20):  # Whichever part of the map a request passes through.
            assert location(server, f"https://{number}.test/own") == "https://own.test/"
    assert "warn" not in (tmp_path / "log").read_text()
    assert count_left_out(given) == len(REFUSED)
    assert (tmp_path / "0.map").read_text().endswith(f": {len(REFUSED)}.\n")


@pytest.mark.parametrize("name", SERVERS)
def test_an_empty_map_loads(name, tmp_path):
    with serving(name, tmp_path, []) as server:
        assert location(server, SITE) == ""


def test_a_newer_nginx_file_needs_no_new_line_in_the_server_block():
    def start(count, **options):
        pairs = [(f"{SITE}/{n}", f"{SITE}/{n}/") for n in range(count)]
        return next(nginx_lines(redirects(pairs), **options))

    assert start(1) == start(100) != start(1, label="migration")
