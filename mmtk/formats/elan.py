"""ELAN's annotation files (.eaf)."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from mmtk.core.errors import UserError, excerpt
from mmtk.core.transcription import Label
from mmtk.formats.tiers import UNNAMED, Tiers, distinct_names, spans_of, tidy, timed_label, without_overlaps
from mmtk.formats.xml_text import parse_xml

_TICKS_PER_MILLISECOND = 10_000
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
Intervals = dict[str, tuple[int, int]]


def parse_elan(text: str, path: str) -> Tiers:
    """Annotations without times of their own share those of their parent evenly, as ELAN shows them.

    pympi's reader is not used, as it opens only plain files and leaves such annotations untimed.
    """
    try:
        root = parse_xml(text)
        if root.tag != "ANNOTATION_DOCUMENT":
            raise UserError(f"is not an ELAN file: it starts with {excerpt(root.tag)}")
        return _tiers(root)
    except (KeyError, ValueError) as error:
        cause = f"{excerpt(str(error.args[0]))} is missing" if isinstance(error, KeyError) else str(error)[:80]
        raise UserError(f"is damaged: {cause}", path=path, remedy="save it again from ELAN") from None
    except UserError as error:
        raise error.at(path) from None


def _tiers(root: Element) -> Tiers:
    slots = {s.attrib["TIME_SLOT_ID"]: s.get("TIME_VALUE") for s in root.iterfind("TIME_ORDER/TIME_SLOT")}
    times = {slot: _ticks(value) for slot, value in slots.items() if value is not None}
    tiers = root.findall("TIER")
    children = defaultdict(list)
    for tier in tiers:
        children[tier.get("PARENT_REF")].append(tier)
    intervals: Intervals = {}
    waiting = children.pop(None, [])
    while waiting:
        tier = waiting.pop()
        intervals |= _aligned(tier, times) | _referring(tier, intervals)
        waiting += children.pop(tier.attrib["TIER_ID"], [])

    def label(annotation: Element) -> Label:
        name = tidy(annotation.findtext("ANNOTATION_VALUE") or "") or UNNAMED
        return timed_label(name, *intervals[annotation.attrib["ANNOTATION_ID"]])

    rows = [sorted(map(label, tier.iterfind("ANNOTATION/*")), key=lambda label: label[1:3]) for tier in tiers]
    return dict(zip(distinct_names([tidy(tier.attrib["TIER_ID"]) for tier in tiers]), rows, strict=True))


def _ticks(milliseconds: str) -> int:
    if not 0 <= float(milliseconds) < 1e13:
        raise UserError(f"{excerpt(milliseconds)} is not a time in milliseconds")
    return round(float(milliseconds) * _TICKS_PER_MILLISECOND)


def _aligned(tier: Element, times: dict[str, int]) -> Intervals:
    """Also gives a time to each slot that lies in a chain of annotations between two timed ones."""
    found = tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")
    ends = {a.attrib["ANNOTATION_ID"]: (a.attrib["TIME_SLOT_REF1"], a.attrib["TIME_SLOT_REF2"]) for a in found}
    following = {first: last for first, last in ends.values() if first not in times}
    for first, last in ends.values():
        if first in times and last not in times:
            chain = [last]
            while chain[-1] not in times:
                chain.append(following.pop(chain[-1]))
            start, length = times[first], times[chain[-1]] - times[first]
            times |= {slot: start + length * place // len(chain) for place, slot in enumerate(chain, 1)}
    return {annotation: (times[first], times[last]) for annotation, (first, last) in ends.items()}


def _referring(tier: Element, parents: Intervals) -> Intervals:
    siblings: dict[str, dict[str | None, str]] = defaultdict(dict)
    for a in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
        siblings[a.attrib["ANNOTATION_REF"]][a.get("PREVIOUS_ANNOTATION")] = a.attrib["ANNOTATION_ID"]
    intervals = {}
    for parent, following in siblings.items():
        (start, end), count, annotation = parents[parent], len(following), None
        for place in range(count):
            annotation = following[annotation]
            intervals[annotation] = (
                start + (end - start) * place // count,
                start + (end - start) * (place + 1) // count,
            )
    return intervals


def format_elan(tiers: Tiers) -> str:
    """Times are rounded to milliseconds, and an annotation lasts at least one."""
    from pympi.Elan import Eaf, to_string

    rows = [(name, row) for name, labels in tiers.items() for row in without_overlaps(_in_milliseconds(labels))]
    document = Eaf(author="mmtk")
    document.remove_tier("default")
    # The same labels give the same file.
    document.adocument["DATE"] = "1970-01-01T00:00:00Z"
    document.header |= {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    for name, (_, row) in zip(distinct_names([name for name, _ in rows]), rows, strict=True):
        document.add_tier(name)
        for start, end, text in row:
            document.add_annotation(name, start, end, text)
    document.properties = [("lastUsedAnnotationId", document.maxaid)]
    text = to_string(document)
    if found := _NOT_IN_XML.search(text):
        raise UserError(f"a label holds the character U+{ord(found[0]):04X}, which XML cannot express")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'


def _in_milliseconds(labels: list[Label]) -> list[tuple[int, int, str]]:
    rounded = (
        (round(s / _TICKS_PER_MILLISECOND), round(e / _TICKS_PER_MILLISECOND), n) for s, e, n in spans_of(labels)
    )
    return [(start, max(end, start + 1), name) for start, end, name in rounded]
