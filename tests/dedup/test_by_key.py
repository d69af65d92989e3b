from dedupsite.dedup import by_key
from filters.urls.fingerprints import fingerprint


def test_a_key_set_forgets_nothing_as_it_grows(monkeypatch):
    monkeypatch.setattr(by_key, "_MAX_KEYS_A_BUCKET", 0.001)
    keys, seen = [fingerprint(str(n)) for n in range(200)], by_key.KeySet()
    assert seen.add_new([*keys[:100], keys[0], None]) == [*range(100), 101]
    assert seen.add_new(keys) == list(range(100, 200))
