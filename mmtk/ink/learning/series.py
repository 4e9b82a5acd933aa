"""Goes through meetings in order, and keeps what each taught for those that follow."""

from collections.abc import Callable, Sequence

from mmtk.core.transcription import Label
from mmtk.ink import store_folder
from mmtk.ink.learning.ears import Ears
from mmtk.ink.learning.meeting import Reader, digest_of, exports, learn, read_meeting
from mmtk.ink.learning.speech import Pairing, Stretch
from mmtk.ink.readings import Placed
from mmtk.ink.spellings import Written


class Series:
    """Without a `store`, what is learnt lasts for the run. `on_reading` is called as each label is settled."""

    def __init__(
        self,
        read: Reader,
        ears: Ears,
        pairing: Pairing,
        store: str | None,
        learns: bool,
        on_reading: Callable[[Placed], None],
    ) -> None:
        self._read, self._ears, self._pairing, self._on_reading = read, ears, pairing, on_reading
        self._store, self._learns = store, learns
        versions = store_folder.versions(store) if store else []
        self._version_before = dict(zip(map(store_folder.meeting_of, versions), [None, *versions], strict=False))
        self._stores = store_folder.read_stores(versions[-1] if versions else None)

    def has_learnt_from(self, name: str, labels: list[Written]) -> bool:
        return digest_of(name, labels) in self._version_before

    def read(self, name: str, labels: list[Written], speech: list[Stretch], roles: Sequence[Label]) -> list[Placed]:
        """A meeting that was learnt from before is read as it was then, and changes nothing."""
        digest, is_new = digest_of(name, labels), not self.has_learnt_from(name, labels)
        known, readings = self._stores if is_new else store_folder.read_stores(self._version_before[digest]), []
        for label, reading in read_meeting(self._read, labels, speech, known, self._pairing):
            readings.append(Placed(name, label.start, label.end, reading))
            self._on_reading(readings[-1])
            if self._learns:
                learn(known, label, reading, roles)
        if self._store and is_new:
            version = store_folder.add_version(self._store, known, name, digest, exports(known, self._ears))
            # The next meeting starts from what is stored, as it would after an interruption.
            self._stores = store_folder.read_stores(version)
        elif self._store:
            store_folder.link_current(self._store)
        return readings
