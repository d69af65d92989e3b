"""The variant kind: URLs that the aggressive rules would make one."""

from filters.rules import Rules, loosened
from similarity.urls.shapes import Shape, Shaper, split_url

_STEPS = Rules.of("aggressive").steps


def shape(shaper: Shaper, canonical: str) -> Shape:
    address = loosened(canonical, _STEPS)
    fixed = shaper.parts(canonical)[2] if shaper.significant else ""
    # A significant parameter counts even if it is also a tracker.
    if fixed and not {*fixed[1:].split("&")} <= {*split_url(address)[2].split("&")}:
        return f"{address} {fixed}", ()
    return address, ()
