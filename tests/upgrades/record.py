"""Writes this version's stored formats, with what it reads from them, as a release's fixtures.

python -m tests.upgrades.record NAME MARIADBD MYSQLD
"""

import gzip
import json
import os
import sys
import tarfile
import tempfile
from contextlib import ExitStack
from pathlib import Path

from dedupsite.frontier import open_queue
from dedupsite.stack.mysql import PrivateMySQL
from dedupsite.stack.processes import Group
from filters import open_filter
from tests.support.servers import private_redis
from tests.upgrades.dumps import dump_redis, dump_sql
from tests.upgrades.reading import RELEASES, answer, in_shell

ITEMS = [f"https://example.com/页/{n}" for n in range(300)]
FILTERS = {
    "bloom://{folder}/bloom": {"capacity": 1000, "error_rate": 1e-6},
    "bloom://{folder}/growing": {"capacity": 50, "error_rate": 1e-6, "scalable": True, "salt": "s"},
    "bdb://{folder}/btree": {},
    "bdb://{folder}/hash": {"method": "hash", "digest": "md5"},
    "unix://{socket}?name=exact": {},
    "unix://{socket}?name=hex": {"digest": "sha1", "encoding": "hex"},
    "unix+bloom://{socket}?name=bloom": {"capacity": 1000, "error_rate": 1e-6},
}
QUEUES = ["disk://{folder}/queues", "unix://{socket}"]
COMMANDS = [
    "stats shop",
    "rules shop",
    "export shop",
    "export shop --format csv",
    "export shop --what report --format jsonl",
    "export shop --what documents --format jsonl",
    "similar --collection shop --by template",
    "neardup --collection shop",
    "export unfinished",
    "stats unfinished",
    "export queued",
    "stats queued",
]


def fill_queue(url):
    with open_queue(url, order="priority", maxsize=50) as queue:
        queue.put_many(["dead", "leased"], priority=9)
        queue.lease().bury("no such page")
        queue.lease(seconds=3)
        queue.put_if_unseen({"url": "https://example.com/中"}, key="first", priority=1)
        queue.put(b"\xff\0")
        queue.put(["urgent", 1.5], priority=5)


def record_site(home, url):
    """The answers are those after the unfinished jobs, so the caller dumps it before asking."""
    own = {"DEDUPSITE_HOME": str(home), "DATABASE_URL": url}
    answer("migrate", **own)
    token = in_shell("sample", "fill", **own)

    def answers():
        answer("work --until-idle", **own)
        return {command: answer(command, **own) for command in COMMANDS}

    return token, answers


def main(name, *programs):
    (release := RELEASES / name).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        root = Path(temporary)
        (folder := root / "stored").mkdir()
        redis = stack.enter_context(private_redis(root))
        places = {"folder": folder, "socket": root / "redis.sock"}
        for url, options in FILTERS.items():
            with open_filter(url.format(**places), **options) as seen:
                seen.add_many(ITEMS)
        for url in QUEUES:
            fill_queue(url.format(**places))
        dumps, sites = {"redis": dump_redis(redis.url)}, {}
        sites["SQLite"] = record_site(folder / "SQLite", "")
        for number, program in enumerate(programs):
            os.environ["DEDUPSITE_MYSQLD"] = program
            (data := root / str(number)).mkdir()
            stack.enter_context(Group(server := PrivateMySQL(data, data)))
            sites[server.name] = record_site(folder / server.name, server.url)
            with open_filter(server.url) as seen:
                seen.add_many(ITEMS)
            dumps[server.name] = dump_sql(server.url)
        (folder / "dumps.json").write_text(json.dumps(dumps))
        with (
            gzip.open(release / "stored.tar.gz", "wb") as file,
            tarfile.open(None, "w", file) as tar,
        ):
            tar.add(folder, ".", filter=lambda item: None if "secret-key" in item.name else item)
        first, *others = (answers() for _, answers in sites.values())
    assert all(other == first for other in others)
    tokens = {database: token for database, (token, _) in sites.items()}
    expected = {"filters": list(FILTERS), "queues": QUEUES, "tokens": tokens, "answers": first}
    (release / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
