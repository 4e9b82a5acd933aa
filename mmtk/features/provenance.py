"""frontend.cfg: the record, beside feature files, of the settings that made them."""

import os

from mmtk.core.resources import LIBRARY
from mmtk.features.settings import Settings, parse_settings, settings_as_config
from mmtk.formats.config import format_config, read_config

RECORD_NAME = "frontend.cfg"
FEATURE_SUFFIX = ".fea"


class Records:
    """Reads each folder's record once."""

    def __init__(self) -> None:
        self._by_folder: dict[str, Settings | None] = {}

    def of_file(self, path: str) -> Settings | None:
        return self.of_folder(path[: path.rfind("/") + 1]) if path.endswith(FEATURE_SUFFIX) else None

    def of_folder(self, folder: str) -> Settings | None:
        if folder not in self._by_folder:
            record = os.path.join(folder, RECORD_NAME)
            self._by_folder[folder] = read_settings(record) if os.path.exists(record) else None
        return self._by_folder[folder]


def read_settings(path: str) -> Settings:
    """A file, or else a bundled preset such as `kaldi-fbank`."""
    preset = LIBRARY / "presets" / f"{path}.cfg"
    is_preset = "/" not in path and not os.path.exists(path) and preset.is_file()
    return parse_settings(read_config(str(preset) if is_preset else path))


def format_settings(settings: Settings) -> str:
    return format_config(settings_as_config(settings))
