"""Django's Chinese formats have no separator, which would leave `intcomma` doing nothing."""

THOUSAND_SEPARATOR = ","
NUMBER_GROUPING = 3
