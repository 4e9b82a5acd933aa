from hypothesis import given
from hypothesis import strategies as st

from mmtk.core.intervals import IntervalIndex, most_overlapping
from mmtk.core.transcription import Label

intervals = st.tuples(st.integers(0, 30), st.integers(1, 12)).map(lambda pair: (pair[0], sum(pair)))


@given(st.lists(intervals).map(sorted), intervals)
def test_look_ups_agree_with_brute_force(spans, wanted):
    index, (start, end) = IntervalIndex(spans), wanted
    shared = [min(end, last) - max(start, first) for first, last in spans]
    assert {place for place, length in enumerate(shared) if length > 0} <= set(index.meeting(start, end))
    assert list(index.starting(start, end)) == [place for place, span in enumerate(spans) if start <= span[0] < end]
    best = most_overlapping(Label("", start, end), [Label(str(place), *span) for place, span in enumerate(spans)])
    assert (best and shared[int(best.name)]) == (max(shared) if max(shared, default=0) > 0 else None)
