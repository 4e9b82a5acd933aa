"""The vision path, on simulated recordings that are read from image files."""

from copies import copy_files
from table import LARGE, Case

SIZES = {"short": "one frame", "usual": "one recording at 640 × 480", "tenfold": "ten copies of it"}
_PATH = "mm-objects track --method {} -o out -S takes.scp | mm-actions detect --method {}"
CASES = [
    Case(
        "`mm-objects segment`: every tenth frame", "mm-objects segment --camera ../take/camera.cfg -o out -S depth.scp"
    ),
    Case("`mm-objects track`, piped into `mm-actions detect`", _PATH.format("clusters", "displacement"), sizes=LARGE),
    Case("The same by blobs", _PATH.format("blobs", "signs"), sizes=LARGE),
]


def prepare_shared(bench):
    bench.shell("python -m mmtk.standin.tabletop take grab/red/cup 0 640")


def prepare(bench, size):
    take = bench.folder.parent / "take"
    copy_files(bench, size, [take], "takes")
    copy_files(bench, size, sorted(take.glob("depth/*"))[::10], "depth")
