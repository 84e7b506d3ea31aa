"""A capture's time of day, however the camera's software has spelled it."""

import re
import warnings
from datetime import UTC, date, datetime
from functools import partial

_YEAR_FIRST = re.compile(r"^(\d{4})[-/.:](\d\d?)[-/.:](\d\d?)[T_ ]+(\d\d?)[-:.](\d\d)[-:.](\d\d)")
_YEAR_LAST = re.compile(r"(?<![\d/.:-])\d\d?([-/. ]) ?\d\d?\1 ?\d{4}")
_SHORT_YEAR = re.compile(r"^\d\d?([-/.])\d\d?\1\d\d(?!\d)")  # it could be any of the three
_ZONE_NAME_BEFORE_OFFSET = re.compile(r"(UTC|GMT)\s*(?=[+-]\d)")  # dateutil would flip its sign
_ZONE_HOURS = {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"CST": -6}  # as in mail headers, whose form the IQ uses


def moment_ns(text: str, known_day: date | None = None) -> int | None:
    """Nanoseconds since 1970, in UTC unless a zone is given. None if it is not certain.

    `01-02-2027` and `01.02.2027` have the day first, as the camera's headers do. Only `known_day`
    can settle `01/02/2027`.
    """
    text = _ZONE_NAME_BEFORE_OFFSET.sub("", _YEAR_FIRST.sub(r"\1-\2-\3 \4:\5:\6", text[:100]))
    if _SHORT_YEAR.search(text):
        return None
    year_last = _YEAR_LAST.search(text)
    orders = (True, False) if year_last else (False,)
    moments = list(dict.fromkeys(filter(None, (_parsed(text, order) for order in orders))))
    moments = [moment for moment in moments if moment.date() == known_day] or moments
    if not moments or (len(moments) > 1 and year_last and year_last[1] in "/ "):
        return None
    return round(moments[0].timestamp() * 1e6) * 1000


def _parsed(text: str, day_first: bool) -> datetime | None:
    """None unless the text holds a whole date, an hour and a minute, and no unknown zone."""
    from dateutil import parser

    # It fills in what is missing from `default`, so two of them reveal that.
    defaults = datetime(2000, 1, 1, 0, 0), datetime(2004, 3, 2, 1, 1)
    zones_s = {name: 3600 * hours for name, hours in _ZONE_HOURS.items()}
    parse = partial(parser.parse, dayfirst=day_first, tzinfos=zones_s)
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        try:
            one, other = (parse(text, default=default) for default in defaults)
            one.utcoffset()  # refuses an impossible one
            return None if one != other else one.replace(tzinfo=one.tzinfo or UTC)
        except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
            return None
