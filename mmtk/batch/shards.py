"""Parts a list of utterances among jobs that know nothing of each other."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mmtk.batch.runner import Utterance


class Shard(NamedTuple):
    number: int  # from 1
    out_of: int

    def __str__(self) -> str:
        return f"{self.number}/{self.out_of}"

    def of(self, utterances: Sequence[Utterance], speakers: Mapping[str, str]) -> list[Utterance]:
        """Whole speakers. If the list has each speaker's utterances together, the shards in order are the list."""
        sizes, before, own = Counter(speakers.get(u.id, u.id) for u in utterances), 0, set()
        for speaker, size in sizes.items():
            if (2 * before + size) * self.out_of // (2 * len(utterances)) == self.number - 1:
                own.add(speaker)
            before += size
        return [utterance for utterance in utterances if speakers.get(utterance.id, utterance.id) in own]
