"""Whatever a label holds, it is the same text in every table, page and picture."""

import base64
import csv
import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mmtk.core.gaze import FIXATION, Event
from mmtk.core.track import Track
from mmtk.core.transcription import Label
from mmtk.formats.csv_track import format_csv_track
from mmtk.formats.label_writers import SEPARATE
from mmtk.formats.labels import format_mlf, parse_mlf
from mmtk.formats.results import Result, format_row, read_rows
from mmtk.formats.text import decode
from mmtk.ink import store_folder
from mmtk.ink.stores import Stores
from mmtk.report.gaze_plots import draw_fixations, picture
from mmtk.report.motion_plots import Stretch, plot_track
from mmtk.report.page import format_report
from mmtk.report.tables import arrange

MARKUP = ["<script>x()</script>", "a&b]]>", r"$\bad{$", "{{ 7*7 }}", "_hidden", '"', "100%"]
AWKWARD = [*MARKUP, "a\tb", "a\nb", "a\rb", "a,b", ".", "///", "12", "=1+1", "bell\a"]


def xml_text(data):
    return "".join(ElementTree.fromstring(data).itertext())


@pytest.mark.parametrize("formula", ["=1+1", "=A1", "@SUM(A1)", "+1+SUM(A1)", "-1+a|b!A0"])
def test_a_spreadsheet_runs_no_cell(formula):
    assert format_row([formula, "-5 dB", "+breath+", "@", -1.0]) == f"'{formula}\t-5 dB\t+breath+\t@\t-1.00\n"


@given(st.text("ab'\"=+-@(|\t\n ,", min_size=1).map(str.strip).filter(bool))
@example("'=a")
def test_a_cell_is_read_as_it_was_written(tmp_path_factory, cell):
    (path := tmp_path_factory.getbasetemp() / "cells.tsv").write_text(format_row([cell, cell]))
    assert read_rows(str(path), ["one", "other"], lambda *cells: cells) == [(cell, cell)]


def test_tables_keep_their_shape():
    assert list(map(len, csv.reader(io.StringIO(format_row(AWKWARD), None), delimiter="\t"))) == [len(AWKWARD)]
    table = format_csv_track(Track(np.zeros((1, len(AWKWARD)), np.float32), 100_000), AWKWARD)
    assert list(map(len, csv.reader(io.StringIO(table, None)))) == [1 + len(AWKWARD)] * 2


def test_a_store_keeps_words_that_look_like_its_headings(tmp_path):
    stores = Stores(words={"alpha", "word", "=x"}, abbreviations={("a", "alpha"), ("short", "term")})
    assert store_folder.read_stores(store_folder.add_version(str(tmp_path), stores, "m", "0", {})) == stores


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("times", [(), (0, 10)])
def test_a_label_file_gives_the_label_back(name, times):
    text = "".join(format_mlf([("u", [[Label(name, *times)]])], "lab"))
    assert parse_mlf(decode(text.encode()), "x.mlf").best("u") == [Label(name.replace("\r", "\n"), *times)]


def test_elan_files_are_xml():
    labels = [Label(name, 10**7 * place, 10**7 * (place + 1)) for place, name in enumerate(MARKUP)]
    assert all(name in xml_text(SEPARATE["elan"][1]({"<tier>": labels})) for name in MARKUP)


def test_a_page_and_its_plot_show_markup_as_text():
    results = [Result(name, other, name, 1.0, 0.0, 2.0, name) for name in MARKUP[:1] for other in AWKWARD]
    results += [result._replace(condition=MARKUP[2]) for result in results]
    page, tags, texts = format_report(MARKUP[0], MARKUP, arrange(results), [MARKUP[:4]]), set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(page)
    plot = xml_text(base64.b64decode(re.search('base64,([^"]*)', page)[1]))
    assert "script" not in tags and all(name in texts and name in plot for name in MARKUP)


def test_pictures_show_markup_as_text_whatever_the_users_own_settings():
    labels = [Label(name, 10**7 * place, 10**7 * (place + 1)) for place, name in enumerate(AWKWARD)]
    events = [Event(FIXATION, x.start, x.end, areas={x.name: 1.0}) for x in labels]
    track = Track(np.zeros((len(labels), 1), np.float32), 10**7)
    with matplotlib.rc_context({"text.usetex": True}):
        looks = picture(lambda: draw_fixations(MARKUP[2], events, labels), "svg")
        lines = plot_track(track, MARKUP[2], [], [(x.name, [x]) for x in labels], Stretch(0, np.inf), "svg")
    assert all(name in xml_text(drawn) for name in MARKUP for drawn in (looks, lines))
