"""Every time on a page names its zone."""

DATETIME_FORMAT = "Y-m-d H:i T"
