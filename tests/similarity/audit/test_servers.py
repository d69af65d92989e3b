"""A real nginx and a real Apache load the redirect map, and do as it says."""

import shutil
import subprocess
from contextlib import suppress
from http.client import HTTPConnection
from urllib.parse import unquote

import pytest
from ada_url import URL

from dedupsite.stack.services import free_port
from filters import canonical_url
from filters.rules import Rules
from similarity.audit.apache import apache_lines
from similarity.audit.nginx import nginx_lines
from similarity.audit.redirects import redirects_of
from similarity.audit.survey import Survey
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit
from tests.support.commands import wait_for

SITE = "https://example.com"
MAP = {
    f"{SITE}/A": f"{SITE}/a",
    "http://example.com/a": f"{SITE}/a",
    "https://www.example.com/a": f"{SITE}/a",
    f"{SITE}/a?x=1&y=(2)*+": f"{SITE}/a",
    f"{SITE}/a.b": f"{SITE}/b?q=%20%1&r",
    f"{SITE}/旧 页": f"{SITE}/新",
    f'{SITE}/c?$host${{HOME}}%{{x}}\\"; }} return 500; #': f"{SITE}/d?$host${{HOME}}%{{x}}$1\\\";'",
    f"{SITE}/e%2Ff;g=1": f"{SITE}/e",
    "http://example.com:8080/e": f"{SITE}/e",
}
UNTOUCHED = [
    *MAP.values(),
    f"{SITE}/aXb",
    f"{SITE}/A?x",
    f"{SITE}/A/",
    f"{SITE}/app",
    "https://other.test/A",
]
NGINX = """daemon off; master_process off; pid {0}/pid; error_log stderr; events {{}}
http {{ access_log off; client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0};
uwsgi_temp_path {0}; scgi_temp_path {0};
server {{ listen 127.0.0.1:{1}; include {0}/map; location / {{ return 404; }} }} }}"""
APACHE = """LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule rewrite_module /usr/lib/apache2/modules/mod_rewrite.so
ServerName localhost
User nobody
Group nogroup
Listen 127.0.0.1:{1}
PidFile {0}/pid
ErrorLog {0}/log
DocumentRoot {0}
<VirtualHost *>
AllowEncodedSlashes NoDecode
Include {0}/map
</VirtualHost>
"""
SERVERS = {
    "nginx": (NGINX, nginx_lines, ["-e", "stderr", "-c"]),
    "apache2": (APACHE, apache_lines, ["-X", "-f"]),
}


def redirects():
    pairs = MAP | {f"{SITE}/app#/route": f"{SITE}/a", f"{SITE}/{'long' * 2000}": f"{SITE}/a"}
    urls = list(dict.fromkeys([*pairs, *pairs.values()]))
    visits = [Visit(url, canonical_url(url)) for url in urls]
    pages = [urls.index(pairs.get(url, url)) for url in urls]
    verdicts = [Verdict(page, "", page, "") for page in pages]
    dropped = {urls.index(url): urls.index(to) for url, to in pairs.items()}
    return redirects_of(Survey(visits, verdicts, Rules(), range(len(urls)), dropped))


def location(port, url):
    url, server = URL(url), HTTPConnection("127.0.0.1", port)
    headers = {"Host": url.host, "X-Forwarded-Proto": url.protocol[:-1]}
    server.request("GET", url.pathname + url.search, headers=headers)
    response = server.getresponse()
    server.close()
    assert response.status in (301, 403, 404)
    return response.headers["Location"] or ""


@pytest.mark.parametrize("name", SERVERS)
def test_a_server_redirects_as_the_map_says_and_nothing_else(name, tmp_path):
    if not (program := shutil.which(name, path="/usr/sbin:/usr/local/sbin:/usr/bin")):
        pytest.skip(f"{name} is not installed")
    (config, spell, options), port = SERVERS[name], free_port("127.0.0.1", 0)
    (tmp_path / "map").write_text("".join(spell(redirects())))
    (tmp_path / "config").write_text(config.format(tmp_path, port))

    def is_up():
        assert server.poll() is None
        with suppress(ConnectionError):
            return location(port, SITE) == ""

    with subprocess.Popen(
        [program, *options, tmp_path / "config"], start_new_session=True
    ) as server:
        try:
            wait_for(is_up)
            for source, target in MAP.items():
                assert unquote(location(port, source)) == unquote(URL(target).href), source
            assert [url for url in UNTOUCHED if location(port, url)] == []
        finally:
            server.kill()
    assert (tmp_path / "map").read_text().endswith("cannot tell them apart: 2.\n")
