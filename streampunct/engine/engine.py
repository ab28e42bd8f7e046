"""An engine is a loaded model. This module opens one by its name or folder."""

from collections.abc import Sequence
from pathlib import Path

from streampunct.engine.label_decoder import LabelDecoder
from streampunct.engine.lexicon import Lexicon
from streampunct.engine.rescorer import Rescorer, shared_rescorer
from streampunct.engine.slots import Slots
from streampunct.errors import StreampunctError, shown
from streampunct.networks.catalog import Folder, Name, open_folder, open_served
from streampunct.networks.devices import open_on
from streampunct.networks.folder import ModelFolder
from streampunct.networks.tagger.absent import AbsentTagger
from streampunct.networks.tagger.loading import new_runner
from streampunct.networks.tagger.runner import Runner
from streampunct.networks.tagger.vectors import Vectors
from streampunct.rewrite.word_lists import word_lists_of

MOST_JOBS = 64


class Engine:
    """All that the streams of a model share. A large model also has a rescorer, and a folder besides its tagger's."""

    def __init__(
        self, folder: ModelFolder, runner: Runner, rescorer: Rescorer | None = None, large_path: Path | None = None
    ) -> None:
        self.folder, self.runner, self.rescorer = folder, runner, rescorer
        self.language, self.has_tagger = folder.language, not isinstance(folder, AbsentTagger)
        self.path = large_path or folder.path
        self.name = self.path.absolute().name  # without the rest of the path, since a server tells it to anyone
        self.lexicon = Lexicon(folder, word_lists_of(folder.language, *dict.fromkeys([folder.path, self.path])))
        self.vectors = Vectors(folder)
        self.decoder = LabelDecoder(folder)
        self.slots = Slots(runner)


def open_engine(model: Name, device: str = "auto", jobs: int | None = None, lang: str | None = None) -> Engine:
    """`jobs` is how many cores to use. By default the tagger takes one, and an encoder the rest."""
    if jobs is not None and (type(jobs) is not int or not 1 <= jobs <= MOST_JOBS):
        raise StreampunctError(f"jobs must be a whole number from 1 to {MOST_JOBS}, got {shown(jobs)}", "bad_option")
    return _engine_for(open_folder(model, lang), device, jobs)


def open_engines(models: Sequence[Name], device: str, langs: Sequence[str] = ()) -> dict[str, Engine]:
    """Returns the engines of a server by their languages' codes. `open_served` says which model serves each."""
    return {folder.language.code: _engine_for(folder, device, None) for folder in open_served(models, langs)}


def _engine_for(folder: Folder, device: str, jobs: int | None) -> Engine:
    def opened_on(device: str) -> Engine:
        if isinstance(folder, ModelFolder):
            return Engine(folder, new_runner(folder, device, jobs or 1))
        rescorer = shared_rescorer(folder, device, jobs)
        return Engine(folder.tagger, new_runner(folder.tagger, device, jobs or 1), rescorer, folder.path)

    return open_on(device, opened_on)
