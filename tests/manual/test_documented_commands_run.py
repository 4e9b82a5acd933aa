"""Runs the shell blocks of the manual that are marked for it, page by page."""

import re
import shutil

import pytest
from manual_support import PAGES, shell_blocks, text_of
from support import ROOT, Shell, error_rate

ALONE, AFTER_TUTORIAL = "<!-- tested -->", "<!-- tested after the tutorial -->"
TUTORIAL = "docs/tutorial.md"


def run_page(folder, page, mark):
    blocks = shell_blocks(page, mark)
    assert len(blocks) == text_of(page).count(f"\n{mark}"), (
        f"{page} has a mark before something else than a shell block"
    )
    for name in ("bin", "lib", "recipes"):
        if not (folder / name).exists():
            (folder / name).symlink_to(ROOT / name)
    for name, code in re.findall(r"<!-- saved as (\S+) -->\n```\w+\n(.*?)```", text_of(page), re.DOTALL):
        (folder / name).write_text(code)
    Shell(folder)("\n".join(blocks), MMTK_CHECK_BOUNDS="")


@pytest.mark.parametrize("page", [page for page in PAGES if shell_blocks(page, ALONE) and page != TUTORIAL])
def test_a_page_that_starts_from_an_empty_folder(tmp_path, page):
    run_page(tmp_path, page, ALONE)


def test_the_tutorial_and_the_pages_that_use_its_files(tmp_path):
    (first := tmp_path / "tutorial").mkdir()
    run_page(first, TUTORIAL, ALONE)
    quiet, noisy, aided = (
        error_rate(Shell(first)(f"mm-score test.mlf {name}.mlf").stdout) for name in ("result", "noisy", "aided")
    )
    assert quiet < 10
    assert aided < noisy
    Shell(first)("for end in wav txt; do cp corpus/test/p11/p11-s01.$end talk.$end; done")
    (aligning,) = (block for block in shell_blocks("README.md") if "talk.wav" in block)
    assert 'text = "square"' in Shell(first)(f"{aligning}cat talk.TextGrid", MMTK_CHECK_BOUNDS="").stdout
    for number, page in enumerate(page for page in PAGES if shell_blocks(page, AFTER_TUTORIAL)):
        run_page(shutil.copytree(first, tmp_path / str(number), symlinks=True), page, AFTER_TUTORIAL)
