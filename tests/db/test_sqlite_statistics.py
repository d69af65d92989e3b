import pytest
from django.apps import apps
from django.db import connection


@pytest.mark.django_db(transaction=True)  # As a mark, it keeps the test out of the server's pass.
def test_sqlite_reads_no_whole_collection_to_look_up_a_few_places():
    places, plans = ",".join(map(str, range(0, 5000, 100))), {}
    for model in apps.get_models():
        owner, *rest = (field.column for field in model._meta.pk_fields)
        for field in model._meta.concrete_fields if rest == ["place"] else ():
            select = f"SELECT {field.column} FROM {model._meta.db_table} WHERE {owner} = 1"
            explain = f"EXPLAIN QUERY PLAN {select} AND place IN ({places})"
            plans[select] = connection.cursor().execute(explain).fetchone()[3]
    assert len(plans) > 50
    assert [select for select, plan in plans.items() if "place=?" not in plan] == []
