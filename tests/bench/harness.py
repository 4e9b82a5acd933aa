"""Times whole processes that do the same work, and prints them side by side."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
RUNS = 5
_IRSTLM = "/usr/lib/irstlm"


class CommandError(Exception):
    pass


class Bench:
    """Commands are shell lines, run in a scratch folder. `out` is emptied before each timed run."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.corpora, self.reference = (self._folder(name) for name in ("MMTK_CORPORA", "MMTK_REFERENCE"))
        peers = [self._folder("HTK_BIN")]
        if kaldi := self._folder("KALDI_ROOT"):
            peers += [kaldi / "bin", *sorted(kaldi.glob("src/*bin"))]
        peers.append(Path(os.environ.get("IRSTLM", _IRSTLM), "bin"))
        path = [ROOT / "bin", Path(sys.executable).parent, *filter(None, peers), os.environ["PATH"]]
        self.environment = {**os.environ, "PATH": os.pathsep.join(map(str, path)), "MMTK_PYTHON": sys.executable}
        self.environment |= {"OPENBLAS_NUM_THREADS": "1", "ROOT": str(ROOT)}

    @staticmethod
    def _folder(variable):
        return Path(os.environ[variable]).absolute() if os.environ.get(variable) else None

    def corpus(self, name):
        """What a recipe's preparation takes: the folder of corpora if it has this one, or else --sample."""
        return shlex.quote(str(self.corpora)) if self.corpora and (self.corpora / name).is_dir() else "--sample"

    def write(self, name, lines):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))

    def has(self, program):
        return shutil.which(program, path=self.environment["PATH"]) is not None

    def shell(self, command):
        done = subprocess.run(
            command, shell=True, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        if done.returncode:
            raise CommandError(f"{command}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def compare(self, work, runs=RUNS, **commands):
        """The first command is ours. A peer that is not installed is passed over. Runs take turns; the best counts."""
        present = {name: command for name, command in commands.items() if self.has(command.split()[0])}
        rounds = [{name: self.measure(command) for name, command in present.items()} for _ in range(runs)]
        best = {name: min(one[name] for one in rounds) for name in present}
        ours = next(iter(best.values()))[0]
        for name, (cpu, wall, megabytes) in best.items():
            print(f"| {work} | {name} | {cpu:.3f} | {wall:.3f} | {megabytes:.0f} | {cpu / ours:.2f} |", flush=True)
            work = ""

    def measure(self, command):
        """CPU seconds, wall seconds and peak megabytes."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        line = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("measure.py")), command])
        return tuple(map(float, self.shell(line).split()))

    def note(self, text):
        print(f"| | {text} | | | | |", flush=True)
