import sqlite3
from contextlib import closing

import pytest
from django.contrib.auth.models import Group, User
from django.contrib.contenttypes.models import ContentType

from dedupsite.catalog.models import Record
from dedupsite.deployment.moving import MoveFailed, move
from dedupsite.review.decisions.undo import undo
from dedupsite.review.models import Decision
from tests.support.commands import dedupsite
from tests.support.review import settle
from tests.support.sample_site import summary
from tests.support.uploads import counts, current, imported, numbered


@pytest.mark.server
def test_a_move_is_all_or_nothing_and_the_site_goes_on(transactional_db, tmp_path, summary_of):
    steps = "call_command('migrate', verbosity=0); fill()"
    before = summary_of(steps, DEDUPSITE_HOME=str(tmp_path), DATABASE_URL="")
    source = tmp_path / "dedupsite.sqlite3"

    def refused(cause):
        with pytest.raises(MoveFailed, match=cause):
            move(source, tmp_path / "files", lambda *_: None)

    def change(statement):
        with closing(sqlite3.connect(source, isolation_level=None)) as database:
            database.execute(statement)

    with closing(sqlite3.connect(source)) as running_site:
        running_site.execute("SELECT * FROM auth_user").fetchall()
        refused("is in use")
    change("UPDATE django_migrations SET name = '-' || name WHERE app = 'review'")
    refused("older version")
    change("UPDATE django_migrations SET name = ltrim(name, '-')")
    change("UPDATE review_decision SET action = action || ' and too much more'")
    refused("review_decision could not be copied.*'action'")
    assert (Record.objects.count(), User.objects.count(), Group.objects.count()) == (0, 0, 3)
    change("UPDATE review_decision SET action = 'keep'")

    result = dedupsite("move", tmp_path)
    assert result.returncode == 0, result.stderr
    ContentType.objects.clear_cache()
    assert summary() == before
    refused("already holds data")

    assert counts(imported(numbered(31))) == (1, 30, 0)
    assert imported(numbered(1), "next").collection_id > 2  # That was the deleted one's id.
    undo(Decision.objects.get(), User.objects.get())
    settle()
    assert current().dropped == 0


def test_a_move_needs_a_source_and_a_target(tmp_path):
    assert "no embedded database" in dedupsite("move", tmp_path).stderr
    (tmp_path / "dedupsite.sqlite3").touch()
    assert "set DATABASE_URL" in dedupsite("move", tmp_path).stderr
