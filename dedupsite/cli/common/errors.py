"""The ways in which a command ends early. docs/commands.md lists the statuses."""


class CommandFailed(Exception):
    """Ends the command with this one-line cause."""

    status = 1


class PartialList(CommandFailed):
    """All that is stored was printed, but work that should have added to it has stopped."""

    status = 3


class Stopped(KeyboardInterrupt):
    """A signal asked the command to end. It is cleaned up after as Ctrl-C is."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number
