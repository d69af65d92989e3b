import json

import pytest

from tests.support.commands import ROOT, dedupsite


@pytest.fixture
def summary_of():
    """Give a function that sums a sample site up in a process of its own, after some steps."""

    def run(steps="pass", **variables):
        script = (
            "import json; from django.core.management import call_command;"
            f"import sys; sys.path.append({str(ROOT)!r}); from tests.support.sample_site import *;"
            f"{steps}; print(json.dumps(summary()))"
        )
        result = dedupsite("shell", "--no-imports", "--command", script, **variables)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run
