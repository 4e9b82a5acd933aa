"""The files that a folder stands for, when it is given as an input: those of the first sort that it has."""

from collections.abc import Sequence

Sorts = Sequence[tuple[str, ...]]

AUDIO = (".wav", ".flac", ".opus", ".ogg", ".sph", ".mp3", ".aif", ".aiff", ".au")
_FEATURES = (".fea", ".mfc", ".plp", ".htk")
_TABLES = (".csv", ".tsv")

LATTICES: Sorts = ((".lat", ".slf", ".lat.gz", ".slf.gz"),)
RECORDINGS: Sorts = (AUDIO, _FEATURES, _TABLES)
TRACKS: Sorts = (_FEATURES, _TABLES)
CAPTURES: Sorts = ((".c3d", ".trc", ".bvh"), _TABLES)
GAZE: Sorts = ((".asc", ".asc.gz", "_physio.tsv.gz"), _TABLES)
INK: Sorts = ((".inkml", ".inkml.gz", ".unp"), _TABLES)
IMAGES: Sorts = ((".png",),)
# For tools whose inputs are themselves folders.
WHOLE: Sorts = ()
