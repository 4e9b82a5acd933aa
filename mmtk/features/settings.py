"""Front-end settings, under HTK's names and with HTK's defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from mmtk.core.errors import UserError
from mmtk.core.kinds import Kind, parse_kind
from mmtk.formats.config import Setting
from mmtk.formats.text import parse_number

HIGHEST_DEFAULT_RATE = 16000
_FLAGS = {"T": True, "TRUE": True, "F": False, "FALSE": False}
# Settings that would change the features, with the values that leave them as they are.
_UNSUPPORTED = {
    "ADDDITHER": ("0", "0.0"), "CEPSCALE": ("1", "1.0"), "V1COMPAT": ("F", "FALSE"), "USESILDET": ("F", "FALSE"),
    "STEREOMODE": (), "CMEANDIR": (), "CMEANMASK": (), "VARSCALEFN": (), "VARSCALEDIR": (), "MATTRANFN": (),
    "HWAVEFILTER": (), "HPARMFILTER": (), "TARGETFORMAT": ("HTK",),
}  # fmt: skip


def _setting(name: str, default: Any, low: float = 0, high: float = 1, stage: str = "analysis") -> Any:
    return field(default=default, metadata={"name": name, "low": low, "high": high, "stage": stage})


@dataclass(frozen=True)
class Settings:
    kind: Kind | None = _setting("TARGETKIND", None, stage="kind")
    # Audio is resampled to this rate; 0 leaves each file at its own. HTK has no such setting, and ignores it.
    sample_rate: int = _setting("SAMPLERATE", 0, 0, 768_000)
    period: float = _setting("TARGETRATE", 100_000.0, 1, 2e9)
    window: float = _setting("WINDOWSIZE", 256_000.0, 1, 1e7)
    remove_offset: bool = _setting("ZMEANSOURCE", False)
    preemphasis: float = _setting("PREEMCOEF", 0.97)
    hamming: bool = _setting("USEHAMMING", True)
    # Kaldi's window, band edges and floors. HTK has no such setting.
    kaldi_style: bool = _setting("KALDISTYLE", False)
    double_fft: bool = _setting("DOUBLEFFT", False)
    power: bool = _setting("USEPOWER", False)
    channels: int = _setting("NUMCHANS", 20, 2, 1000)
    low_frequency: float = _setting("LOFREQ", -1.0, -1, 1e6)
    high_frequency: float = _setting("HIFREQ", -1.0, -1, 1e6)
    warp: float = _setting("WARPFREQ", 1.0, 0.5, 2)
    warp_low: float = _setting("WARPLCUTOFF", 0.0, 0, 1e6)
    warp_high: float = _setting("WARPUCUTOFF", 0.0, 0, 1e6)
    cepstra: int = _setting("NUMCEPS", 12, 1, 1000)
    lifter: int = _setting("CEPLIFTER", 22, 0, 1000)
    lpc_order: int = _setting("LPCORDER", 12, 1, 1000)
    compression: float = _setting("COMPRESSFACT", 0.33)
    raw_energy: bool = _setting("RAWENERGY", True)
    normalise_energy: bool = _setting("ENORMALISE", True)
    energy_scale: float = _setting("ESCALE", 0.1, 0, 1000)
    silence_floor: float = _setting("SILFLOOR", 50.0, 0, 1000)
    # Marks what `mm-feats -m` wrote, which a model must not normalise again.
    normalised: bool = _setting("NORMALISED", False, stage="model")
    delta_window: int = _setting("DELTAWINDOW", 2, 1, 100, "derivatives")
    acceleration_window: int = _setting("ACCWINDOW", 2, 1, 100, "derivatives")
    third_window: int = _setting("THIRDWINDOW", 2, 1, 100, "derivatives")
    simple_differences: bool = _setting("SIMPLEDIFFS", False, stage="derivatives")
    compressed: bool = _setting("SAVECOMPRESSED", False, stage="storage")
    checksum: bool = _setting("SAVEWITHCRC", True, stage="storage")
    natural_order: bool = _setting("NATURALWRITEORDER", False, stage="storage")


DEFAULT_SETTINGS = Settings(
    kind=parse_kind("MFCC_0"),
    window=250_000.0,
    remove_offset=True,
    power=True,
    channels=23,
    low_frequency=20.0,
    checksum=False,
)


def default_settings(rate: int) -> Settings:
    """For audio at this rate. Speech has little to tell above 8 kHz."""
    return replace(DEFAULT_SETTINGS, sample_rate=min(rate, HIGHEST_DEFAULT_RATE))


def parse_settings(config: Mapping[str, Setting]) -> Settings:
    """Names that mean nothing here are passed over, since one file often configures several programs."""
    for name, harmless in _UNSUPPORTED.items():
        if name in config and config[name].value.upper() not in harmless:
            value, path, line = config[name]
            raise UserError(f"{name} = {value} is not supported", path=path, line=line, remedy="remove the line")
    values = {}
    for spec in fields(Settings):
        if setting := config.get(spec.metadata["name"]):
            try:
                values[spec.name] = _parse_value(setting.value, spec.default, spec.metadata)
            except UserError as error:
                raise error.at(setting.path or "the settings", setting.line) from None
    return Settings(**values)


def _parse_value(text: str, default: Any, spec: Mapping[str, Any]) -> Any:
    if spec["stage"] == "kind":
        return None if text.upper() == "ANON" else parse_kind(text)
    if isinstance(default, bool):
        if text.upper() not in _FLAGS:
            raise UserError(f"{spec['name']} should be T or F, not {text!r}")
        return _FLAGS[text.upper()]
    value = parse_number(text, spec["name"])
    if not spec["low"] <= value <= spec["high"] or type(default)(value) != value:
        number = "a whole number" if isinstance(default, int) else "a number"
        raise UserError(f"{spec['name']} should be {number} from {spec['low']:g} to {spec['high']:g}, not {text}")
    return type(default)(value)


def settings_as_config(settings: Settings, stages: tuple[str, ...] | None = None) -> dict[str, str]:
    config = {}
    for spec in fields(settings):
        value = getattr(settings, spec.name)
        if stages is None or spec.metadata["stage"] in stages:
            text = "FT"[value] if isinstance(value, bool) else "ANON" if value is None else str(value)
            config[spec.metadata["name"]] = text
    return config


def differences(made: Settings, wanted: Settings) -> list[str]:
    """The settings by which features that were made one way are unfit for a use that wants another."""
    kind = made.kind or Kind("USER")
    stages = ("model", *["analysis"] * (kind.base != "USER"), *["derivatives"] * kind.has("D"))
    if not (made.sample_rate and wanted.sample_rate):
        made = replace(made, sample_rate=wanted.sample_rate)
    if not kind.has("E"):
        energy = ("raw_energy", "normalise_energy", "energy_scale", "silence_floor")
        made = replace(made, **{name: getattr(wanted, name) for name in energy})
    have, want = settings_as_config(made, stages), settings_as_config(wanted, stages)
    return [f"{name} is {have[name]}, not {want[name]}" for name in have if have[name] != want[name]]
