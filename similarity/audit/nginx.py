"""A redirect map for nginx's `http` context, which needs no setting and suits any.

A `map` of strings will not do: it takes /A for /a, and long or many keys need `map_hash_*`
settings, which a configuration may give only once. So `split_clients` hashes the address to four
bytes, `geo` looks those up as it would an IP address, and one regular expression checks the find.
"""

import hashlib
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator

from filters.rules.switches import bare_host
from similarity.audit.redirects import Redirect
from similarity.audit.servers import MAX_WORD_BYTES, USUAL_PORT, Line, server_map

MAX_UNHASHED_LINES = 50  # Trying so few in turn is as quick, and the file is easier to read.
_SALTS = "abcd"
_SHARE = 39  # Of a byte's value, in hundredths of a percent. The last value takes the rest.
_WORD = 0xFFFFFFFF

# $request has the visitor's method even where an error page has turned it into GET.
_START = r"""# For nginx. Include this file at the end of the `http` block, and put this line first
# in the `server` block of each host that it names:
#
#     if ($NAME) { return 301 $NAME; }
#
# It redirects GET and HEAD only. A proxy that ends TLS must send X-Forwarded-Proto.
# Any line with a URL may be deleted.
map "$scheme $http_x_forwarded_proto" $NAME_s { default http; ~https https; }
map $http_host $NAME_p { default USUAL; "~:(?!80$|443$)(\d+)$" $1; }
map $request $NAME { default ""; "~^(?:GET|HEAD) " $NAME_t; }
""".replace("USUAL", USUAL_PORT)
_CHECK = r"""map "" $NAME_k { default "$NAME_a.$NAME_b.$NAME_c.$NAME_d"; }
map "$NAME_s $NAME_p $host$request_uri\n$NAME_l" $NAME_h {
"~^(\w+) (\w+) (\S+)\n(?:\S+ \S+ \S+ \S+ )*?(?:\1|\*) (?:\2|\*) \3 (\S+)" $4;
}
"""


def nginx_lines(redirects: list[Redirect], label: str = "") -> Iterator[str]:
    """Its variables are named after the main host and `label`, so a newer file can replace it.

    Two files for one host need different labels.
    """
    found = server_map(redirects)
    hosts = Counter(bare_host(line.address.partition("/")[0]) for line in found.lines)
    host = min(hosts, key=lambda each: (-hosts[each], each), default="")
    name = "$dedupsite_" + hashlib.sha256(f"{host} {label}".encode()).hexdigest()[:6]
    hashed, listed = _divided(found.lines)

    yield _START.replace("$NAME", name)
    yield f'map "{name}_s {name}_p $host$request_uri" {name}_t {{\n'
    yield f"default {name}_h;\n" if hashed else 'default "";\n'
    yield from (f'"~{line.pattern}" "{line.target}";\n' for line in listed)
    yield "}\n"
    if hashed:
        yield _CHECK.replace("$NAME", name)
        shares = " ".join(f"0.{_SHARE}% {byte};" for byte in range(255))
        for salt in _SALTS:
            yield f'split_clients "{salt}$host$request_uri" {name}_{salt} {{ {shares} * 255; }}\n'
        yield "# The address's hash; then the scheme, the port, the address and the target.\n"
        yield f"geo {name}_k {name}_l {{\n"
        yield from (f'{key} "{text}";\n' for key, text in hashed.items())
        yield "}\n"
    yield found.footer


def _divided(lines: list[Line]) -> tuple[dict[str, str], list[Line]]:
    """Return the text under each hash, and the lines for which that has no room."""
    if len(lines) <= MAX_UNHASHED_LINES:
        return {}, lines
    hashed, listed = defaultdict[str, str](str), []
    for line in lines:
        key = _key(line.address)
        text = " ".join(line).replace("\\", "\\\\").replace('"', '\\"')
        if len(text := f"{hashed.get(key, '')} {text}".lstrip()) <= MAX_WORD_BYTES:
            hashed[key] = text
        else:
            listed.append(line)
    return hashed, listed


def _key(address: str) -> str:
    step = _SHARE * _WORD // 10_000
    hashes = (_murmur2((salt + address).encode()) for salt in _SALTS)
    return ".".join(str(min(each // step, 255)) for each in hashes)


def _murmur2(data: bytes) -> int:
    """MurmurHash2 with the seed 0, as `split_clients` has it."""
    factor, state = 0x5BD1E995, len(data)
    words, rest = divmod(len(data), 4)
    for word in struct.unpack_from(f"<{words}I", data):
        mixed = word * factor & _WORD
        state = (state * factor ^ (mixed ^ mixed >> 24) * factor) & _WORD
    if rest:
        state = (state ^ int.from_bytes(data[-rest:], "little")) * factor & _WORD
    state = (state ^ state >> 13) * factor & _WORD
    return state ^ state >> 15
