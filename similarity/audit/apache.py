"""A redirect map for an Apache <VirtualHost>, in one file.

A `txt:` RewriteMap is read line by line, and a `dbm:` one needs a second file and a tool. So the
rules are sorted by the MD5 of their address, and skips lead to the few that can match.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator

from similarity.audit.redirects import Redirect
from similarity.audit.servers import USUAL_PORT, Line, server_map

MAX_BUCKET_ADDRESSES = 8  # Fewer make the file longer, and more make each request slower.

# NV keeps the headers that are read here out of the Vary header of the site's own answers.
_START = r"""# For Apache 2.4 with mod_rewrite. Include this file in the <VirtualHost> of each host
# that it names, before that host's own rewrite rules.
# It redirects GET and HEAD only. A proxy that ends TLS must send X-Forwarded-Proto.
# Paths with %2F get here only with `AllowEncodedSlashes NoDecode`.
# The skips count rules, so add or delete none. To switch one off, put a - after its condition's ^.
RewriteEngine On
RewriteRule ^ - [E=DEDUPSITE_SCHEME:http,E=DEDUPSITE_PORT:USUAL,E=!DEDUPSITE_ADDRESS]
RewriteCond "%{REQUEST_SCHEME} %{HTTP:X-Forwarded-Proto}" https [NV]
RewriteRule ^ - [E=DEDUPSITE_SCHEME:https]
RewriteCond %{HTTP_HOST} :(?!80$|443$)(\d+)$ [NV]
RewriteRule ^ - [E=DEDUPSITE_PORT:%1]
RewriteCond expr "tolower(req_novary('Host')) . ' ' . %{THE_REQUEST} =~ \
    m#^(\S+?)\.?(?::\d*)? (?:GET|HEAD) (?:https?://[^/]*)?(/\S*)#"
RewriteRule ^ - [E=DEDUPSITE_ADDRESS:%1%2]
RewriteCond expr "md5(reqenv('DEDUPSITE_ADDRESS')) =~ /(.+)/"
RewriteRule ^ - [E=DEDUPSITE_HASH:%1,\
E=DEDUPSITE:%{ENV:DEDUPSITE_SCHEME}\ %{ENV:DEDUPSITE_PORT}\ %{ENV:DEDUPSITE_ADDRESS}]
""".replace("USUAL", USUAL_PORT)


def apache_lines(redirects: list[Redirect]) -> Iterator[str]:
    """A request that no line answers goes on, unchanged, to the rule after this file."""
    found, by_hash = server_map(redirects), defaultdict[str, list[Line]](list)
    for line in found.lines:
        by_hash[hashlib.md5(line.address.encode(), usedforsecurity=False).hexdigest()].append(line)
    yield _START
    yield from _rules(sorted(by_hash.items()), 0)
    yield found.footer


def _rules(hashed: list[tuple[str, list[Line]]], later: int) -> list[str]:
    """Return one text for each rule. `later` is the number of this file's rules after them."""
    if len(hashed) <= MAX_BUCKET_ADDRESSES:
        rules = [_redirect(line) for _, lines in hashed for line in lines]
        return [*rules, f"RewriteRule ^ - [S={later}]\n"] if later else rules
    middle = len(hashed) // 2
    upper = _rules(hashed[middle:], later)
    lower = _rules(hashed[:middle], later + len(upper))
    test = f"RewriteCond %{{ENV:DEDUPSITE_HASH}} >={hashed[middle][0]}\n"
    return [f"{test}RewriteRule ^ - [S={len(lower)}]\n", *lower, *upper]


def _redirect(line: Line) -> str:
    target = line.target.replace("%", r"\%")
    return (
        f'RewriteCond %{{ENV:DEDUPSITE}} "{line.pattern}"\n'
        f'RewriteRule ^ "{target}" [R=301,L,NE,QSD]\n'
    )
