"""A graph that comes from the cache is the one that would have been built."""

import numpy as np
from support import ROOT

from mmtk.batch import cache
from mmtk.core.dictionary import Dictionary
from mmtk.formats.arpa import format_arpa
from mmtk.language.estimation import estimate
from mmtk.language.model import load_language_model
from mmtk.recogniser import stored_search
from mmtk.recogniser.decoder import decoding_graph
from mmtk.recogniser.model import load_model
from mmtk.search.spaces import Weights, ngram_space


def test_a_stored_graph_follows_the_dictionary_the_model_and_the_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(cache, "_SMALLEST_FILE", 0)
    monkeypatch.setattr(stored_search, "FEWEST_WORDS", 0)
    model = load_model(str(ROOT / "lib/models/english"))
    entries = dict(list(model.dictionary.entries.items())[100:130])
    (arpa := tmp_path / "lm.arpa").write_text("".join(format_arpa(estimate([[*entries, "UNSAID"]], 2, False))))
    language, (first, second, *_) = load_language_model(str(arpa)), entries
    topology = model.hmms.topology._replace(probabilities=model.hmms.topology.probabilities**2)
    variants = [
        (model.hmms, entries, Weights(10, 0)),
        (model.hmms, entries | {first: entries[second]}, Weights(10, 0)),
        (model.hmms._replace(topology=topology), entries, Weights(10, 0)),
        (model.hmms, entries, Weights(10, -1)),
    ]
    for hmms, words, weights in variants * 2:
        built = ngram_space(language, model.lexicon(Dictionary(words)), weights)
        stored = stored_search.stored_search(str(arpa), language, hmms, model.lexicon(Dictionary(words)), weights)
        assert all(map(np.array_equal, stored.graph, decoding_graph(hmms, built)))
        assert list(stored.network.table.spellings) == built.network.table.spellings
        assert (stored.words, stored.unpronounced) == (built.words, ("UNSAID",))
    assert len(list((tmp_path / "arrays").iterdir())) == 1 + len(variants)
