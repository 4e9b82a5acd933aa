"""Makes a corpus smaller or larger: its first item alone, or all of it once or ten times under new ids."""

import re
from pathlib import Path

COPIES = {"short": 1, "usual": 1, "tenfold": 10}


def _copied(items, size):
    return [(item, f"-c{copy}") for copy in range(COPIES[size]) for item in items[: 1 if size == "short" else None]]


def copy_files(bench, size, paths, name):
    """Links in the folder `name`, and their list NAME.scp."""
    (bench.folder / name).mkdir(exist_ok=True)
    links = {f"{name}/{path.stem}{mark}{path.suffix}": path for path, mark in _copied(list(paths), size)}
    for link, path in links.items():
        (bench.folder / link).unlink(missing_ok=True)
        (bench.folder / link).symlink_to(path.resolve())
    bench.write(f"{name}.scp", links)


def listed(bench, name):
    """The files of a shared list."""
    return [bench.folder.parent / line for line in (bench.folder.parent / name).read_text().splitlines()]


def copy_labels(bench, size, *names):
    """Of shared MLFs. The short size keeps the entry whose id sorts first."""
    for name in names:
        entries = re.findall(
            r'^("\*/.*)(\.\w+"\n(?:.*\n)*?\.)$', (bench.folder.parent / name).read_text(), re.MULTILINE
        )
        copied = (head + mark + rest for (head, rest), mark in _copied(sorted(entries), size))
        bench.write(Path(name).name, ["#!MLF!#", *copied])


def copy_maps(bench, size, *names):
    """Of shared files of `id value`."""
    for name in names:
        rows = [line.split() for line in (bench.folder.parent / name).read_text().splitlines()]
        bench.write(Path(name).name, (f"{key}-c{copy} {value}" for copy in range(COPIES[size]) for key, value in rows))
