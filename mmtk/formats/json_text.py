"""JSON, with its faults in a user's words."""

import json
from typing import Any

from mmtk.core.errors import UserError
from mmtk.formats.text import read_bytes


def read_json(path: str) -> Any:
    """In UTF-8 or UTF-16, as the standard has it."""
    try:
        return parse_json(read_bytes(path))
    except UserError as error:
        raise error.at(path) from None


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"is not JSON: {error.msg}", line=error.lineno) from None
    except RecursionError:
        raise UserError("its brackets nest too deeply to be read as JSON") from None
    except ValueError as error:
        raise UserError(f"is not JSON: {str(error)[:80]}") from None
