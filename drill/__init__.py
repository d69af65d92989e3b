"""The fault drill: the same work on the full stack, once undisturbed and then under faults."""


class DrillFailed(Exception):
    """The site did not come through, or the drill cannot run here. The message says which."""
