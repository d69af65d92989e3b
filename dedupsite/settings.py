"""Every setting, read from the environment. docs/deployment.md lists the variables."""

import os
from datetime import timedelta
from pathlib import Path

from dedupsite import environment
from dedupsite.home import data_folder, secret_key
from filters.server_options import celery_url

HOME = data_folder()
_PACKAGE = Path(__file__).parent
DATABASE_URL, REDIS_URL = environment.server_urls(HOME)
WORKERS = environment.positive_number("DEDUPSITE_WORKERS", 2)
LEASE_SECONDS = environment.positive_number("DEDUPSITE_LEASE_SECONDS", 30)
MAX_UPLOAD_BYTES = environment.positive_number("DEDUPSITE_MAX_UPLOAD_BYTES", 2 * 1024**3)
FILES_ROOT = Path(os.environ.get("DEDUPSITE_FILES_ROOT") or HOME / "exchange")
INBOX_SETTLE_SECONDS = environment.positive_number("DEDUPSITE_INBOX_SETTLE_SECONDS", 15)

SECRET_KEY = os.environ.get("DEDUPSITE_SECRET_KEY") or secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", *environment.comma_list("DEDUPSITE_ALLOWED_HOSTS")]
ROOT_URLCONF = "dedupsite.urls"
DATABASES = {"default": environment.database(DATABASE_URL)}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
TIME_ZONE = environment.time_zone("DEDUPSITE_TIME_ZONE")
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_PACKAGE / "locale"]
FORMAT_MODULE_PATH = "dedupsite.locale"

INSTALLED_APPS = [
    "dedupsite.apps.SiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_rq",
    "dedupsite.access",
    "dedupsite.deployment",
    "dedupsite.language",
    "dedupsite.jobs",
    "dedupsite.catalog",
    "dedupsite.review",
    "dedupsite.api",
]
MIDDLEWARE = [
    "dedupsite.deployment.health.HealthMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "dedupsite.api.middleware.json_errors",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel holds the templates inside the package, a checkout beside it.
        "DIRS": [
            (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dedupsite.jobs.monitoring.mode.context",
            ]
        },
    }
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# Cookies ignore the port, so the default names would clash with other Django sites on localhost.
SESSION_COOKIE_NAME = "dedupsite_session"
CSRF_COOKIE_NAME = "dedupsite_csrf"
LANGUAGE_COOKIE_NAME = "dedupsite_language"
LANGUAGE_COOKIE_AGE = 365 * 86400
LANGUAGE_COOKIE_SAMESITE = "Lax"

_PUBLIC = environment.https_origin("DEDUPSITE_PUBLIC_URL")
PROXIES = environment.whole_number("DEDUPSITE_PROXIES", 1 if _PUBLIC else 0)
if _PUBLIC:
    ALLOWED_HOSTS.append(_PUBLIC.host)
    CSRF_TRUSTED_ORIGINS = [f"https://{_PUBLIC.host_and_port}"]
    CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    LANGUAGE_COOKIE_SECURE = True
    SECURE_SSL_HOST = _PUBLIC.host_and_port
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = environment.whole_number("DEDUPSITE_HSTS_SECONDS", 365 * 86400)
    SECURE_HSTS_PRELOAD = environment.switch("DEDUPSITE_HSTS_PRELOAD")
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By address alone, one person would lock a whole office out; by name alone, anyone the admin.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "dedupsite.access.signing_in.client_address"
AXES_LOCKOUT_CALLABLE = "dedupsite.access.signing_in.locked_out"
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_SENSITIVE_PARAMETERS: list[str] = []  # The log says who was locked out. Never the password.

STATIC_URL = "/static/"
# As an installed app, django-ninja would be imported by every command, which takes long.
STATICFILES_DIRS = [_PACKAGE / "static", environment.package_folder("ninja") / "static"]
WHITENOISE_USE_FINDERS = True  # Serves from the packages themselves, with no collectstatic.
MEDIA_ROOT = environment.folder("DEDUPSITE_STORAGE_ROOT", HOME / "files")  # No route serves it.
STORAGES = {
    "default": {"BACKEND": "dedupsite.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_HANDLERS = ["dedupsite.catalog.uploads.accept.LimitedUploadHandler"]
FILE_UPLOAD_TEMP_DIR = HOME  # On the same disk, storing an upload is a rename.
DATA_UPLOAD_MAX_NUMBER_FILES = 500
FILE_UPLOAD_PERMISSIONS = 0o600

CELERY_BROKER_URL = celery_url(REDIS_URL) if REDIS_URL else "memory://"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BEAT_SCHEDULER = "dedupsite.jobs.workers.beat:SweepingScheduler"
CELERY_TASK_DEFAULT_QUEUE = "dedupsite"
CELERY_TASK_IGNORE_RESULT = True
# A busy worker must not sit on a wake-up that an idle one could act on.
CELERY_WORKER_DISABLE_PREFETCH = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

RQ_QUEUES = {"dedupsite": {"URL": REDIS_URL, "SERIALIZER": "rq.serializers.JSONSerializer"}}
RQ = {"WORKER_CLASS": "dedupsite.jobs.workers.rq.BeatingWorker"}
RQ_SHOW_ADMIN_LINK = False  # Its pages are served behind a permission instead.

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "dedupsite.logs.PrintableFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
