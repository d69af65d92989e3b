"""A redirect map for nginx."""

from collections.abc import Iterator

from similarity.audit.redirects import Redirect
from similarity.audit.servers import _SPECIAL_IN_TARGET, _left_out, _pattern, _servable


def nginx_lines(redirects: list[Redirect]) -> Iterator[str]:
    yield """# For nginx: include this in the `server` block of each host that it names.
# Behind a proxy that ends TLS, that must send X-Forwarded-Proto.
set $dedupsite_scheme $scheme;
if ($http_x_forwarded_proto = "https") { set $dedupsite_scheme https; }
set $dedupsite_address "$host$request_uri";
set $dedupsite_url "$dedupsite_scheme://$http_host$request_uri";
"""
    # A `map` would be quicker, but takes /A and /a for one address.
    for source, path, target, strict in _servable(redirects):
        name = "url" if strict else "address"
        start = f"{source.protocol}//{source.host}" if strict else source.hostname
        test = (
            f'~ "^{_pattern(start + path)}$"'
            if _SPECIAL_IN_TARGET.search(start + path)
            else f'= "{start}{path}"'
        )
        yield f'if ($dedupsite_{name} {test}) {{ return 301 "{target}"; }}\n'
    yield from _left_out(redirects)
