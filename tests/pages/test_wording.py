"""Pages speak of a scheme in its own words."""

import re

from django.utils.html import strip_tags

from benchmarks.addresses import address_of, every_pattern
from tests.support.furnishing import disputed, pages_among


def test_a_project_of_entities_never_says_opinion(db):
    values = [{"opinions": [{"spans": {"entity": [[0, 4]]}, "attributes": {"type": kind}}]} for kind in ["LOC", "ORG"]]
    lead = disputed("entities", "Oslo won", values)
    patterns = [one for one in every_pattern() if list(one.pattern.converters) == ["slug"]]
    addresses = [address for one in patterns if (address := address_of(one, "films", {})).startswith("/p/")]
    pages = pages_among(addresses, lead)
    shown = {address: strip_tags(re.sub("(?s)<script.*?</script>", "", page)) for address, page in pages.items()}
    said = {address: found for address, text in shown.items() if (found := re.findall("(?i).*opinion.*", text))}
    assert said == {}
    assert "Whole entities" in shown["/p/films/dashboard/"]
    assert "exactly one entity" in shown["/p/films/dashboard/publish/"]
