"""Time is an integer number of ticks of 100 ns, and intervals are half-open."""

TICKS_PER_SECOND = 10_000_000


def period_of(rate: float) -> int:
    return round(TICKS_PER_SECOND / rate)


def seconds(ticks: float) -> float:
    return ticks / TICKS_PER_SECOND


def ticks_of(time: float) -> int:
    """From seconds."""
    return round(time * TICKS_PER_SECOND)
