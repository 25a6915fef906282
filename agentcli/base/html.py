"""An HTML parser whose memory does not blow up on a tag without end."""

import re
from html.parser import HTMLParser

MAX_TAG_PARTS = 10_000  # names, values and the spaces between them
_ENDLESS_TAG = re.compile(
    rf"""(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^\s/>=]++|[\s/=]){{{MAX_TAG_PARTS}}}+"""
)


class EndlessTagError(ValueError):
    """A tag has more attributes than any real page gives one."""


class BoundedHTMLParser(HTMLParser):
    """Raises `EndlessTagError` where `HTMLParser` would take a gigabyte to find a tag's end."""

    def parse_starttag(self, i: int) -> int:
        self._require_end(i)
        return super().parse_starttag(i)

    def parse_endtag(self, i: int) -> int:
        self._require_end(i)
        return super().parse_endtag(i)

    def _require_end(self, start: int) -> None:
        if _ENDLESS_TAG.match(self.rawdata, start):
            raise EndlessTagError(f"the tag on line {self.getpos()[0]} has no end")
