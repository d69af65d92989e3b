"""A redirect map for Apache."""

from collections.abc import Iterator

from similarity.audit.redirects import Redirect
from similarity.audit.servers import _left_out, _pattern, _servable


def apache_lines(redirects: list[Redirect]) -> Iterator[str]:
    yield """# For Apache 2.4 with mod_rewrite: include this in each <VirtualHost> that it names.
# Behind a proxy that ends TLS, that must send X-Forwarded-Proto.
# Paths with %2F get here only with `AllowEncodedSlashes NoDecode`.
RewriteEngine On
"""
    for source, path, target, strict in _servable(redirects):
        host = _pattern(source.host) if strict else f"{_pattern(source.hostname)}(:[0-9]+)?"
        if strict:
            negated = "!" * (source.protocol == "http:")
            yield f'RewriteCond "%{{REQUEST_SCHEME}},%{{HTTP:X-Forwarded-Proto}}" {negated}https\n'
        request = f"^(?i:{host}) [A-Z]+ {_pattern(path)} "
        yield f'RewriteCond "%{{HTTP_HOST}} %{{THE_REQUEST}}" "{request}"\n'
        escaped = target.replace("%", r"\%")
        yield f'RewriteRule ^ "{escaped}" [R=301,L,NE,QSD]\n'
    yield from _left_out(redirects)
