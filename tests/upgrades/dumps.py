"""A server's content as JSON, which needs no client program and suits any version of it."""

from base64 import b64decode, b64encode
from contextlib import closing

from redis import Redis


def _connect(url):
    import MySQLdb

    from filters.seen.mysql import _connection_options

    return closing(MySQLdb.connect(**_connection_options(url), autocommit=True))


def run_sql(url, statements):
    with _connect(url) as server:
        for statement in ["SET foreign_key_checks = 0", *statements]:
            server.cursor().execute(statement)


def dump_sql(url):
    with _connect(url) as server:

        def rows(statement):
            (cursor := server.cursor()).execute(statement)
            return cursor.fetchall()

        def spelt(value):
            return (
                f"x'{value.hex()}'" if isinstance(value, bytes) else server.literal(value).decode()
            )

        statements = []
        for (table,) in rows("SHOW TABLES"):
            statements.append(rows(f"SHOW CREATE TABLE {table}")[0][1])
            if values := [",".join(map(spelt, row)) for row in rows(f"SELECT * FROM {table}")]:
                statements.append(f"INSERT INTO {table} VALUES ({'),('.join(values)})")
        return statements


def dump_redis(url):
    """Return the commands that make each key again, with their words in base64."""
    redis, commands = Redis.from_url(url), []
    for key in sorted(redis.keys()):
        match redis.type(key):
            case b"string":
                words = [b"SET", key, redis.get(key)]
            case b"set":
                words = [b"SADD", key, *sorted(redis.smembers(key))]
            case b"list":
                words = [b"RPUSH", key, *redis.lrange(key, 0, -1)]
            case b"hash":
                words = [b"HSET", key, *(w for pair in redis.hgetall(key).items() for w in pair)]
            case _:
                scored = redis.zrange(key, 0, -1, withscores=True)
                words = [b"ZADD", key, *(w for item, n in scored for w in (b"%r" % n, item))]
        commands.append([b64encode(word).decode() for word in words])
    return commands


def restore_redis(url, commands):
    for name, *words in commands:
        Redis.from_url(url).execute_command(b64decode(name).decode(), *map(b64decode, words))
