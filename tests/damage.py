"""Seeded damage to files and to model folders."""

import json
import re
import struct

import numpy as np

_TOKEN = re.compile(rb"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|\w+|[^\w\s]")
_NUMBERS = [
    *b"0 1 -1 2 -0.0 0.5 1e-30 1e-320 1e9 1e17 1e38 1e39 1e308 -1e308 1e999 nan inf -inf 1,5 32768 2147483648".split(),
    b"9" * 18, b"9" * 30, b"9" * 400 + b".5", b"9" * 5000, "²".encode(), "٣".encode(),
]  # fmt: skip
_MARKS = [
    *(bytes([mark]) for mark in b"\n\t \"'\\,;:=*?#.-/|()[]{}<>~$!\0\x0c\x1c\xff"),
    b"\\000",
    b"\\377",
    b"null",
    b'""',
]
_WORDS = [
    *(struct.pack(order + "i", value) for order in "<>" for value in (0, 1, -1, 2**31 - 1, -(2**31), 2**24)),
    *(struct.pack(order + "f", value) for order in "<>" for value in (np.nan, np.inf, 3e38, 1e-40, -1.0)),
    b"\xff\x7f", b"\x7f\xff", b"\0\0",
]  # fmt: skip
_JSON_VALUES = [None, True, 0, 1, -1, 2, 0.5, 1e-300, 1e9, 1e300, 10**400, np.nan, "", "x", "\ud800", [], {}, [[]], [1]]


def damaged(data, random):
    """One to three changes: of a number, a word, a line or a few bytes."""
    binary = b"\0" in data
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        data = (_with_other_bytes if binary or random.random() < 0.15 else _with_other_text)(data or b" ", random)
    return data


def _with_other_bytes(data, random):
    # Headers matter most.
    place = random.randrange(min(len(data), random.choice([16, 64, 1024, len(data)])))
    way = random.randrange(8)
    if way == 0:
        return data[:place]
    if way == 1:
        return data[:place] + data[place + random.randint(1, 8) :]
    new = random.choice(_WORDS) if way < 5 else random.randbytes(1)
    return data[:place] + new + data[place + len(new) :]


def _with_other_text(data, random):
    way, lines, tokens = random.randrange(10), data.split(b"\n"), list(_TOKEN.finditer(data))
    if way < 2 or not tokens:
        place = random.randrange(len(lines))
        lines[place : place + random.randint(0, 2)] = random.choices(lines, k=random.randint(0, 2))
        return b"\n".join(lines)
    numbers = [token for token in tokens if token[0][-1:].isdigit()]
    first, end = random.choice(numbers if way < 5 and numbers else tokens).span()
    new = random.choice(_NUMBERS if way < 6 else _MARKS if way < 8 else [b"", random.choice(tokens)[0]])
    return data[: end if way == 6 else first] + new + data[end:]


def damage_file(path, random):
    """A manifest or an array is mostly left well-formed, so that the damage gets past its parser."""
    if path.suffix == ".json" and random.random() < 0.95:
        path.write_text(json.dumps(_with_other_value(json.loads(path.read_bytes()), random)))
    elif path.suffix == ".npy" and random.random() < 0.9:
        with np.errstate(all="ignore"):
            np.save(path, _other_array(np.load(path), random))
    else:
        path.write_bytes(damaged(path.read_bytes(), random))


def _with_other_value(value, random):
    if not isinstance(value, dict | list) or not value or random.random() < 0.1:
        return random.choice(_JSON_VALUES)
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key, way = random.choice([*keys, *[k for k in keys if isinstance(value[k], dict | list)] * 2]), random.randrange(10)
    if way == 0:
        del value[key]
    else:
        value[key] = value[random.choice(keys)] if way == 1 else _with_other_value(value[key], random)
    return value


def _other_array(array, random):
    way = random.randrange(10)
    if way == 0:
        return array.astype(random.choice(["f2", "f4", "f8", ">f4", "i1", "u4", "i4", "i8", "?", "c8", "U3"]))
    if way < 3:
        sizes = [array[:0], array[1:], array[..., 1:], array[..., :0], np.concatenate([array, array])]
        return random.choice([*sizes, array.ravel(), array[None], array.T, array[::-1], array.sum()])
    values = (
        [np.nan, np.inf, -np.inf, 1e30, -1e17, 1e17, 1e11, 1e-30] if array.dtype.kind == "f" else [2**31 - 1, -(2**31)]
    )
    value = random.choice([*values, 0, 1, -1, 2, array.max(initial=0) + 1, array.min(initial=0) - 1])
    chosen = slice(None) if way == 3 or not array.size else random.randrange(array.size)
    array.flat[chosen] = np.array(value).astype(array.dtype)
    return array
