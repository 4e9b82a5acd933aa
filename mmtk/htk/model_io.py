"""Loads and saves sets of HMMs. Each macro goes back into a file with the name of the one it came from."""

import os
from collections.abc import Mapping

from mmtk.core.definitions import Definitions, Flattened, Hmm, Part, flatten, listing_place
from mmtk.core.errors import UserError, nearest
from mmtk.formats.hmm_list import read_hmm_list
from mmtk.formats.mmf_reader import MacroReader
from mmtk.formats.mmf_writer import format_macros
from mmtk.htk.command import Command, file_name

_NEW_MACROS = "newMacros"


def load_models(command: Command, list_path: str) -> Definitions:
    reader, physical = _read_macro_files(command), read_hmm_list(list_path)
    for name in dict.fromkeys(physical.values()):
        path = file_name(name, command.text("d")) + (f".{command.text('x')}" if command.has("x") else "")
        if name not in reader.hmms and os.path.isfile(path):
            reader.read(path, name)
        if name not in reader.hmms:
            cause = f"no HMM is called {name!r}{nearest(name, reader.hmms)}"
            raise UserError(cause, path=list_path, remedy="load the file that defines it with -H")
    return _listed(reader, physical)


def load_one_model(command: Command, path: str) -> Definitions:
    """From the files of -H, or else from its own file. -o renames it."""
    reader, name = _read_macro_files(command), os.path.basename(path)
    if name not in reader.hmms:
        earlier = set(reader.hmms)
        reader.read(path)
        if name not in reader.hmms and len(own := reader.hmms.keys() - earlier) != 1:
            raise UserError(f"defines no HMM called {name!r}", path=path)
        name = name if name in reader.hmms else own.pop()
    definitions = _listed(reader, {name: name})
    if command.has("o"):
        macro = definitions.macros[hmm := reader.hmms[name]]
        file = macro.file if macro.file in command.texts("H") else command.text("o")
        definitions.macros[hmm] = macro._replace(name=os.path.basename(command.text("o")), file=file)
        definitions.macros |= {p: m._replace(file=file) for p, m in definitions.macros.items() if m.file == macro.file}
    return definitions


def _read_macro_files(command: Command) -> MacroReader:
    reader = MacroReader(redefines=True)
    for path in command.texts("H"):
        reader.read(path)
    return reader


def _listed(reader: MacroReader, physical: Mapping[str, str]) -> Definitions:
    definitions = reader.definitions
    definitions.models = {name: reader.hmms[own] for name, own in physical.items()}
    for name in reader.hmms.keys() - physical.values():
        del definitions.macros[reader.hmms[name]]
    return definitions


def checked(command: Command, definitions: Definitions) -> Flattened:
    try:
        return flatten(definitions)
    except UserError as error:
        raise error.at(", ".join(command.texts("H")) or command.arguments[0]) from None


def save_models(command: Command, definitions: Definitions, extension: str = "", one_file: str = "") -> None:
    macros, shared_files = definitions.macros, command.texts("H")
    holding = {macro.file for macro in macros.values() if macro.type in ("~h", "~s", "~m")}
    home = next((path for path in shared_files if path in holding), "")
    files: dict[str, list[Part]] = {path: [] for path in ([one_file] if one_file else shared_files)}
    for part in sorted(macros, key=lambda part: listing_place(macros[part].name)):
        path = one_file or macros[part].file or home or (macros[part].name if isinstance(part, Hmm) else _NEW_MACROS)
        files.setdefault(path, []).append(part)
    binary = command.has("B") or command.switch("SAVEBINARY", False, "HMODEL")
    # Without -M, HTK's tools replace the models that they load.
    command.outputs.allow_update([*shared_files, *{macro.file for macro in macros.values() if macro.file}])
    for path, parts in files.items():
        target = file_name(path, command.text("M"), "" if path in (one_file, _NEW_MACROS) else extension)
        command.outputs.write(target, format_macros(definitions, parts, binary))
