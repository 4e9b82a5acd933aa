"""Searching wav2vec 2.0's posteriors: against pyctcdecode, with lists of rare words, and with a grammar.

PYCTCDECODE_PYTHON names a Python that has pyctcdecode and kenlm. MMTK_POSTERIORS names a folder that keeps the
posteriors between runs, as making them needs the extra `neural` and about 20 CPU minutes.
"""

import json
import os
import re
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import ROOT

from mmtk.formats.labels import parse_mlf, read_labels
from mmtk.formats.transcripts import read_sentences

MODEL = "facebook/wav2vec2-base-960h"
# These were chosen on the development parts, as our defaults were.
PEER_WEIGHTS = "alpha=0.05 beta=-1.0 unk_score_offset=-1.0"
RARE_WORD_BIAS = 20
# The usual rule in work on contextual biasing, which does not look at any system's errors.
COMMON_WORDS, LIST_SIZE = 5000, 100


def posteriors(bench, name, recordings):
    """Lists them in NAME.post. A kept folder is taken as it is, so it may hold a part of the corpus."""
    folder = Path(os.environ.get("MMTK_POSTERIORS") or bench.folder).absolute() / name
    if not folder.exists():
        if not find_spec("transformers"):
            return None
        bench.write("audio.scp", recordings)
        bench.shell(f"mm-posteriors -m {MODEL} -S audio.scp -o '{folder}'")
    paths = [folder / f"{Path(path).stem}.fea" for path in recordings]
    bench.write(f"{name}.post", filter(Path.exists, paths))
    return folder


def write_lists(folder, texts, reference, weight):
    """Each utterance gets its own rare words, and others of the training text's up to the size of a list."""
    counts = Counter(word for path in texts for sentence in read_sentences(str(path)) for word in sentence)
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    common, others, random = set(ranked[:COMMON_WORDS]), ranked[COMMON_WORDS:], np.random.default_rng(0)
    entries, rare = [], set(others)
    for utterance, (labels, *_) in read_labels(str(reference)).by_id.items():
        own = [label.name for label in labels if label.name not in common]
        drawn = [others[place] for place in random.choice(len(others), LIST_SIZE, replace=False)]
        listed = list(dict.fromkeys(own + drawn))[:LIST_SIZE]
        entries.append(f'"*/{utterance}.lab"\n' + "".join(f'"{word}" {weight}\n' for word in listed) + ".\n")
        rare.update(own)
    (folder / "lists.mlf").write_text("#!MLF!#\n" + "".join(entries))
    (folder / "rare.txt").write_text("".join(f'"{word}"\n' for word in sorted(rare)))


def errors(bench, command, options=""):
    row = bench.shell(f"{command} | mm-score --present --tsv - - {options} test.mlf").split("\t")
    return round(float(row[3]) * int(row[6]) / 100), int(row[6])


def rate(count, words):
    return f"{100 * count / words:.2f}% ({count} of {words})"


def librispeech(bench):
    bench.shell(f"python '{ROOT}/recipes/librispeech/prepare.py' '{bench.corpora}' .")
    if not (model := posteriors(bench, "librispeech", (bench.folder / "test.scp").read_text().splitlines())):
        return
    bench.shell("xz -dcf trigram.arpa* > lm.arpa")
    greedy = f"env MMTK_CACHE=cache mm-decode -j 1 -m '{model}' -S librispeech.post"
    commands = {"mmtk": f"{greedy} --lm lm.arpa"}
    if peer := os.environ.get("PYCTCDECODE_PYTHON"):
        script = ROOT / "tests" / "bench" / "pyctcdecode_peer.py"
        untuned = f"{peer} '{script}' '{model}' lm.arpa librispeech.post"
        commands["pyctcdecode"] = f"{untuned} {PEER_WEIGHTS}"
        commands["pyctcdecode, beam of 10"] = f"{untuned} {PEER_WEIGHTS} beam_width=10"
        commands["pyctcdecode, its own weights"] = untuned
    # Kernels are compiled before anything is timed.
    bench.write("warming.mlf", ["#!MLF!#", '"*"', "THE 1", "."])
    bench.shell(f"{commands['mmtk']} --bias warming.mlf; rm -r cache/arrays")
    bench.compare("Posteriors of LibriSpeech test, trigram: first start", 1, mmtk=commands["mmtk"])
    bench.compare("Posteriors of LibriSpeech test, trigram", 3, **commands)
    for name, command in {**commands, "no language model": greedy}.items():
        bench.note(f"word errors, {name}: {rate(*errors(bench, command))}")
    texts = [bench.folder / "train.mlf", *bench.corpora.glob("lm_text/*.txt*")]
    write_lists(bench.folder, texts, bench.folder / "test.mlf", RARE_WORD_BIAS)
    listed = f"{commands['mmtk']} --bias lists.mlf"
    bench.compare("The same, with lists of 100 words", 1, mmtk=listed)
    for name, command in (("without", commands["mmtk"]), ("with", listed)):
        whole, rare = errors(bench, command), errors(bench, command, "--only-words rare.txt")
        bench.note(f"{name} lists: rare words {rate(*rare)}, others {rate(*np.subtract(whole, rare))}")


def read_orders(path):
    """The corpus's grammar as JSGF, and as a regular expression for each sentence pattern."""
    head, tail = path.read_text().split("slots:")
    patterns = re.findall(r'- "(.*)"', head)
    slots = {name: re.findall(r'"(.*)"', values) for name, values in re.findall(r'(\w+):\n((?:\s+- ".*"\n?)+)', tail)}

    def written(pattern, slot):
        choices = re.sub(r"\[(.*?)\]", lambda found: f"({found[1].replace(', ', '|')})", pattern)
        return re.sub(r"\$\w+:(\w+)", lambda found: slot(found[1]), choices)

    rules = [f"public <order> = {' | '.join(written(pattern, '<{}>'.format) for pattern in patterns)};"]
    rules += [f"<{name}> = {' | '.join(values)};" for name, values in slots.items()]
    expressions = [written(pattern, lambda name: f"(?P<{name}>{'|'.join(slots[name])})") for pattern in patterns]
    return "\n".join(["#JSGF V1.0;", "grammar orders;", *rules, ""]), [re.compile(e, re.I) for e in expressions]


def understood(mlf, orders, expressions):
    """The number of results that have all their order's slots, and no other."""
    right = 0
    for utterance, (labels, *_) in parse_mlf(mlf, "result").by_id.items():
        wanted = {slot: value.strip() for slot, value in orders[utterance]["slots"].items()}
        said = " ".join(label.name for label in labels).lower()
        right += any(found.groupdict() == wanted for e in expressions if (found := e.fullmatch(said)))
    return right


def coffee_orders(bench):
    corpus = bench.corpora / "coffee_orders"
    orders = {order["id"]: order for order in map(json.loads, (corpus / "labels.jsonl").read_text().splitlines())}
    recordings = [corpus / order["path"] for order in orders.values() if order["split"] == "test"]
    if not (model := posteriors(bench, "coffee_orders", recordings)):
        return
    grammar, expressions = read_orders(corpus / "grammar.yaml")
    (bench.folder / "orders.jsgf").write_text(grammar)
    ids = [Path(line).stem for line in (bench.folder / "coffee_orders.post").read_text().splitlines()]
    bench.write("orders.scp", (corpus / orders[one]["path"] for one in ids))
    free = f"mm-decode -j 1 -m '{model}' -S coffee_orders.post"
    systems = {
        "grammar": f"{free} --grammar orders.jsgf",
        "no grammar": free,
        "grammar and the model english": "mm-decode -m english --grammar orders.jsgf -S orders.scp",
    }
    bench.compare(f"Posteriors of {len(ids)} coffee orders, grammar", 3, mmtk=systems["grammar"])
    for name, command in systems.items():
        bench.note(
            f"orders understood, {name}: {rate(understood(bench.shell(command), orders, expressions), len(ids))}"
        )


def run(bench):
    for case in (librispeech, coffee_orders):
        if bench.corpora and (bench.corpora / case.__name__).is_dir():
            case(bench)
