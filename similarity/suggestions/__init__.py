"""Learns which differences between a site's URLs never change the page."""
