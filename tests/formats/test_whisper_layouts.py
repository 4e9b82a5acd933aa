"""Whisper's JSON. The first two are cut from what openai-whisper and transformers wrote for a LibriSpeech reading."""

import json
import math

import pytest

from mmtk.core.errors import UserError
from mmtk.formats.whisper import parse_whisper

OWN = """{"text": " which contains", "segments": [{"id": 0, "seek": 0, "start": 0.0, "end": 4.98,
"text": " which contains", "tokens": [50364, 597, 8306], "temperature": 0, "avg_logprob": -0.5254406495527788,
"words": [{"word": " which", "start": 0.0, "end": 0.84, "probability": 0.6971684694290161},
{"word": " contains", "start": 0.84, "end": 1.6, "probability": 0.9897226095199585}]}], "language": "en"}"""
CHUNKS = """{"text": " marriages and", "chunks": [{"text": " marriages", "timestamp": [3.52, 3.52]},
{"text": " and", "timestamp": [3.52, 4.74]}]}"""
GO = {"start": 1, "end": 2.5, "text": " Go on."}


def read(result):
    return [label[:4] for label in parse_whisper(result if isinstance(result, str) else json.dumps(result), "a.json")]


def test_real_files():
    assert read(OWN) == [
        ("which", 0, 8_400_000, math.log(0.6971684694290161)),
        ("contains", 8_400_000, 16_000_000, math.log(0.9897226095199585)),
    ]
    assert read(CHUNKS) == [("marriages", 35_200_000, 35_200_000, None), ("and", 35_200_000, 47_400_000, None)]
    assert read('{"text": "", "segments": [], "language": "en"}') == []
    assert read('{"text": " Go on."}') == [("Go", None, None, None), ("on.", None, None, None)]
    assert read({"chunks": [{"text": " and", "timestamp": [3, None]}]}) == [("and", 30_000_000, 30_000_000, None)]


@pytest.mark.parametrize(
    "result",
    [
        {"segments": [GO]},
        {"segments": [{**GO, "words": [{"word": "Go", "start": 1, "end": 2, "score": 0.5}, {"word": "on."}]}]},
        {"transcription": [{"offsets": {"from": 1000, "to": 2500}, "text": " Go on."}]},
        {"text": "", "segments": None, "words": [{"word": "Go on.", "start": 1, "end": 2.5}]},
    ],
)
def test_other_programs_layouts(result):
    assert read(result) == [("Go on.", 10_000_000, 25_000_000, None)]


@pytest.mark.parametrize("text", ["[1]", "{}", '"chunks"', '{"segments": [{"start": 1}]}', '{"text": 3}'])
def test_other_json_is_refused(text):
    with pytest.raises(UserError, match="not Whisper's JSON"):
        read(text)
