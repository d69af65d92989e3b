"""The real settings, cut off from the data and the servers of whoever runs the tests."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith("DEDUPSITE_") and name != "DEDUPSITE_MYSQLD":
        del os.environ[name]
_urls = os.environ.get("TEST_DATABASE_URLS", "").split()
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
os.environ["TEST_DATABASE_URL"] = _urls[_worker] if _urls else ""
os.environ.update(
    DEDUPSITE_HOME=tempfile.mkdtemp(prefix="dedupsite-test-"),
    DATABASE_URL=os.environ["TEST_DATABASE_URL"],
    REDIS_URL="",
)
atexit.register(shutil.rmtree, os.environ["DEDUPSITE_HOME"], ignore_errors=True)

from dedupsite.settings import *  # noqa: E402, F403
from dedupsite.settings import DATABASES  # noqa: E402

# The tests use the very database that the commands they start will find.
DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"]}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every new test client would list all the static files first.
WHITENOISE_AUTOREFRESH = True
