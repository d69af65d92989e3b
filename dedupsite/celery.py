"""The Celery application: `celery -A dedupsite.celery worker`, and likewise `beat`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dedupsite.settings")
app = Celery("dedupsite", include=["dedupsite.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
