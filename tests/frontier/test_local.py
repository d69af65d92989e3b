from dedupsite.frontier.local import DiskStore

FULL, NORMAL = 2, 1


def test_new_items_are_committed_with_a_flush_and_other_changes_are_not(tmp_path, monkeypatch):
    store, levels = DiskStore(tmp_path, "requests"), []
    store.open(None, {})
    transaction = store._transaction

    def noting():
        levels.extend(store._connection().execute("PRAGMA synchronous").fetchone())
        return transaction()

    monkeypatch.setattr(store, "_transaction", noting)
    store.put([(b"a", 0, b"")], False)
    store.hold(b"b", 0, 60)
    store.take(1, True, None)
    store.close()
    assert levels == [FULL, FULL, NORMAL]
