"""The headings of the columns that say when a row was taken, and the units of time that files name."""

import re
import unicodedata

UNITS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs milli millis millisecond milliseconds",
    "us": "us usec \u03bcs microseconds",
    "ns": "ns nsec nanoseconds",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_CLOCK = re.compile(r"(time[ _]?stamps?|time|ts?)?[ _/]*+[(\[]?(?:in )?(\w*+)[)\]]?", re.IGNORECASE)
_COUNTER = re.compile(r"((sub ?)?frame|sample)s?[ _]?(#|no|nr|id|idx|index|number)?|index", re.IGNORECASE)


def unit_named(word: str) -> str | None:
    return _UNITS.get(word.casefold())


def clock_unit(heading: str) -> str | None:
    """None if this is no heading of times, and empty if it names no unit."""
    heading = unicodedata.normalize("NFKC", heading)
    if len(heading) > 2 and (unit := unit_named(heading)):
        return unit
    found = _CLOCK.fullmatch(heading)
    if found is None or not (found[1] or len(found[2]) > 2):
        return None
    return unit_named(found[2]) if found[2] else ""


def is_counter(heading: str) -> bool:
    return _COUNTER.fullmatch(heading) is not None
