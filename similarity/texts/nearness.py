"""How near a member is to its representative, and a cluster of documents as a line of JSON."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple


class Nearness(NamedTuple):
    similarity: float
    distance: int


def text_cluster_json(representative: Any, members: Iterable[tuple[Any, str, Nearness]]) -> str:
    """Each member is an id, a URL that may be empty, and its nearness."""
    listed = [
        {"id": name, "similarity": round(similarity, 4), "distance": distance}
        | ({"url": url} if url and url != name else {})
        for name, url, (similarity, distance) in members
    ]
    return json.dumps({"representative": representative, "members": listed}, ensure_ascii=False)
