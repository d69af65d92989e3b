"""Marks phrases that pages show, but that come from Django, Python or the operating system."""

from django.utils.translation import gettext_noop, ngettext_lazy

PHRASES = (
    # Django's own Chinese catalogue lacks these.
    gettext_noop("Model name"),
    gettext_noop("Add link"),
    gettext_noop("Change or view list link"),
    gettext_noop("After you’ve created a user, you’ll be able to edit more user options."),
    gettext_noop("Error:"),
    ngettext_lazy(
        "This password is too short. It must contain at least %d character.",
        "This password is too short. It must contain at least %d characters.",
    ),
    # Permissions are stored under these names.
    gettext_noop("Can forget record"),
    gettext_noop("Can use RQ's own pages"),
    gettext_noop("Can fill, pause and purge request queues"),
    gettext_noop("content type"),
    gettext_noop("log entry"),
    gettext_noop("access attempt"),
    gettext_noop("access attempt expiration"),
    gettext_noop("access failure"),
    gettext_noop("access log"),
    gettext_noop("Access admin page"),
    gettext_noop("session"),
    # The usual causes from the file system, the JSON parser and the XML parser.
    gettext_noop("No such file or directory"),
    gettext_noop("No space left on device"),
    gettext_noop("Not a directory"),
    gettext_noop("Permission denied"),
    gettext_noop("expecting value"),
    gettext_noop("expecting ',' delimiter"),
    gettext_noop("expecting ':' delimiter"),
    gettext_noop("expecting property name enclosed in double quotes"),
    gettext_noop("mismatched tag"),
    gettext_noop("syntax error"),
    gettext_noop("junk after document element"),
)
