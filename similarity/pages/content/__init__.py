"""A page's main content, as told from its site's template."""
