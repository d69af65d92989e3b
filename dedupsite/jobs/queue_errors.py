"""Words a request queue's error so that a page can translate it. Drivers write only English."""

import socket

from django.utils.translation import gettext_noop

from filters.messages import Message

_NO_ANSWER = gettext_noop("the server does not answer")
# By name, since a driver is imported only when its queue is opened.
_CAUSES = {
    "AuthenticationError": gettext_noop("the server refuses the user name or the password"),
    "NoPermissionError": gettext_noop("Permission denied"),
    "OutOfMemoryError": gettext_noop("the server is out of memory"),
    "ReadOnlyError": gettext_noop("the server is a read-only replica"),
    "TimeoutError": _NO_ANSWER,
}
_KAFKA_OUTAGES = ("_TRANSPORT", "_ALL_BROKERS_DOWN", "_TIMED_OUT", "_MSG_TIMED_OUT")


def explained(error: BaseException) -> str:
    """Put a common cause in our words. Any other keeps the driver's."""
    message, fault = str(error), error.__cause__
    if isinstance(message, Message) and "cause" in message.values:
        while fault:
            if cause := _known_cause(fault):
                return Message(message.code, **message.values | {"cause": cause})
            fault = fault.__cause__ or fault.__context__
    return message


def _known_cause(fault: BaseException) -> str | None:
    if isinstance(fault, socket.gaierror):
        return gettext_noop("the server's name cannot be resolved")
    if (name := type(fault).__name__) == "KafkaException":
        return _NO_ANSWER if fault.args[0].name() in _KAFKA_OUTAGES else None
    return _CAUSES.get(name) or getattr(fault, "strerror", None)
