"""schemathesis against the application, in this process. API_EXAMPLES makes the run longer."""

import os
from contextlib import closing

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    response_schema_conformance,
    status_code_conformance,
)

from dedupsite import wsgi
from tests.support.review import clustered, decided, queue, settle

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def application(environ, start_response):
    """Closes each response, as a real server does and schemathesis does not."""
    with closing(wsgi.application(environ, start_response)) as response:
        return list(response)


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
def test_generated_requests_get_documented_answers_and_never_a_500(api):
    upload = clustered(["/a?p=1", "/a?p=2", "/b?p=1", "/b?p=2", "/b?p=2"])
    export = api.post("/collections/c/exports", {}).json()
    both = {"old": upload.pk, "new": upload.pk}
    comparison = api.post("/collections/c/comparisons", both).json()
    migration_map = api.post("/collections/c/migration-maps", both).json()
    settle()
    first, second = queue()
    # Random names and numbers alone would get no further than a 404.
    ids = {"uploads": upload.pk, "jobs": upload.job_id, "exports": export["id"]}
    ids |= {
        "decisions": decided(first).pk,
        "collections": second.pk,
        "comparisons": comparison["id"],
        "migration-maps": migration_map["id"],
    }
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application)
    headers = {"Authorization": f"Bearer {api.secret}", "Host": "localhost"}
    statuses = set()

    def exercise(operation):
        known = {"name": "c", "id": ids[operation.path.split("/")[3]]}
        cases = [operation.as_strategy(generation_mode=mode) for mode in GenerationMode]

        @settings(max_examples=int(os.environ.get("API_EXAMPLES", 6)), phases=[Phase.generate])
        @given(st.one_of(cases), st.integers(0, 3))
        def call(case, luck):
            if luck < 3:
                case.path_parameters = {name: known[name] for name in case.path_parameters or ()}
            statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

        call()

    for operation in schema.get_all_operations():
        exercise(operation.ok())
    assert {200, 202, 422} <= statuses
