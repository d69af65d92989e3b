class CommandFailed(Exception):
    """Ends the command with this one-line cause and status 1."""
