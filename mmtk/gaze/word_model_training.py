"""Trains a gaze language model on timed words and the gaze that went with them."""

from collections import Counter
from collections.abc import Mapping

from mmtk.core.gaze import Link
from mmtk.core.transcription import Label
from mmtk.gaze.evidence import Context
from mmtk.gaze.lag_training import learn_lag
from mmtk.gaze.word_model import make_lexis
from mmtk.gaze.word_model_folder import GazeModel
from mmtk.language.estimation import estimate


def train_gaze_model(
    words: Mapping[str, list[Label]], contexts: Mapping[str, Context], links: list[Link], source: str, least_count: int
) -> GazeModel:
    """Where the links name no areas, each area's words are learnt too."""
    areas = {area.name for context in contexts.values() for area in context.scene}
    areas |= {name for context in contexts.values() for fixation in context.fixations for name in fixation.areas}
    counts = Counter(label.name for labels in words.values() for label in labels)
    lexis = make_lexis(counts, links, sorted(areas), least_count)
    recordings = [(labels, contexts[name]) for name, labels in words.items()]
    lexis, lag = learn_lag(lexis, recordings, source, learn_links=not any(link.area for link in links))
    text = [[lexis.classes[lexis.word_classes[lexis.find(x.name)]] for x in labels] for labels in words.values()]
    return GazeModel(lexis, estimate(text, 2, False, lexis.classes), lag)
