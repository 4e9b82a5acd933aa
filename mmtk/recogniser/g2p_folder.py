"""A letter-to-sound model as a folder of its own."""

from mmtk.batch.output import Outputs
from mmtk.language.g2p.model import LetterToSound, restore, stored_form
from mmtk.recogniser.folder import open_folder, write_folder

KIND = "letter-to-sound"


def save_letter_to_sound(model: LetterToSound, path: str, outputs: Outputs) -> None:
    write_folder(outputs, path, KIND, *stored_form(model))


def load_letter_to_sound(path: str) -> LetterToSound:
    with open_folder(path, KIND) as folder:
        return restore(folder.manifest, folder.array)
