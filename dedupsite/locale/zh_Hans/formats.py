"""Django's Chinese formats have no separator, which would leave `intcomma` doing nothing."""

from dedupsite.locale.en import formats

DATETIME_FORMAT = formats.DATETIME_FORMAT
THOUSAND_SEPARATOR = ","
NUMBER_GROUPING = 3
