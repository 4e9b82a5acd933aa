"""A folder of recordings with typed transcripts is all that a user needs."""

import pytest
from support import names

from mmtk.batch.inputs import gather_sources
from mmtk.core.errors import UserError
from mmtk.core.suffixes import RECORDINGS, TRACKS, WHOLE


def test_a_folder_stands_for_the_first_sort_of_file_that_it_has(sh):
    for name in ("c/ben/b.WAV", "c/anna/a 1.flac", "c/anna/a 1.txt", "c/anna/a 1.csv", "c/.old/a.wav", "c/._b.wav"):
        sh.write(name, "")
    folder = str(sh.folder / "c")

    def found(sorts):
        return [(source.id, source.path.removeprefix(folder)) for source in gather_sources([folder], [], sorts)]

    assert found(RECORDINGS) == [("a 1", "/anna/a 1.flac"), ("b", "/ben/b.WAV")]
    assert found(TRACKS) == [("a 1", "/anna/a 1.csv")]
    assert found(WHOLE) == [("c", "")]
    with pytest.raises(UserError, match=r"holds no file that ends in \.fea"):
        gather_sources([f"{folder}/ben"], [], TRACKS)


def test_typed_texts_become_the_words_that_a_recogniser_writes(sh):
    sh.write("c/anna/a.txt", "“Well-known,” said Zaphod in 1905 [laugh] -- don’t!\n")
    sh.write("c/anna/a.wav", "")
    done = sh("mm-convert transcripts -d english --unknown unknown.txt -o words.mlf c")
    said = "WELL KNOWN SAID ZAPHOD IN NINETEEN OH FIVE [laugh] DON'T"
    assert " ".join(names(sh.mlf("cat words.mlf")["a"][0])) == said
    assert sh.read("unknown.txt") == "ZAPHOD\n"
    assert "1905 as 'nineteen oh five'" in done.stderr


def test_other_languages_keep_their_figures_and_letter_case(sh):
    sh.write("dict", "straße S t r a: s @\nBonn b O n\n")
    sh.write("a.txt", "Straße 12, BONN. Süd-Ost")
    assert names(sh.mlf("mm-convert transcripts -d dict a.wav")["a"][0]) == ["straße", "12", "Bonn", "süd-ost"]


def test_a_mistyped_recording_is_not_blamed_on_its_transcript(sh):
    assert "talk.wav: there is no such file" in sh("mm-convert transcripts -d english talk.wav", 1).stderr


def test_speakers_come_from_folders_or_ids(sh):
    for name in ("c/anna/p1-a.wav", "c/ben/p2-a.wav", "p1-a.wav", "other.wav"):
        sh.write(name, "")
    assert "no such file" in sh("mm-convert speakers corpus", 1).stderr
    assert sh("mm-convert speakers c").stdout == "p1-a anna\np2-a ben\n"
    assert sh("mm-convert speakers --mask '%%-*' p1-a.wav other.wav", 1).stdout == "p1-a p1\n"


def test_an_example_leaves_a_used_folder_alone(sh):
    sh.write("mine/board.inkml", "mine")
    assert "holds files already" in sh("mmtk example ink mine", 1).stderr
    assert sh.read("mine/board.inkml") == "mine"
