"""Train, store and load an opinion model by name. Importing this module imports no heavy library."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from learning.errors import Extra, LearningError, require_extra
from learning.opinions.base import Model, windows_of
from learning.opinions.data import Field, Options, Sentence, Task
from learning.opinions.splits import DEV_SHARE, hold_out
from learning.progress import SILENT, Progress

FORMAT = 1
MANIFEST = "model.json"


class Kind(NamedTuple):
    description: str
    extra: Extra | None
    module: str
    class_name: str


# The first is the default.
MODELS = {
    "crf": Kind("A linear tagger of words: quick, and needs no extra.", None, "crf", "CrfModel"),
    "bilstm-crf": Kind("The tagger of the NoReC_fine paper.", "torch", "bilstm_crf", "BilstmCrfModel"),
    "encoder": Kind(
        "All roles at once, from a pretrained encoder: best, and slowest.", "torch", "encoder", "EncoderModel"
    ),
}


def model_class(name: str) -> type[Model]:
    if name not in MODELS:
        raise LearningError(f'"{name}" is not a model of opinions. Use one of: {", ".join(MODELS)}.')
    kind = MODELS[name]
    if kind.extra:
        require_extra(kind.extra, f"The model {name}")
    return getattr(import_module(f"learning.opinions.{kind.module}"), kind.class_name)


def fit(
    name: str,
    task: Task,
    train: Sequence[Sentence],
    dev: Sequence[Sentence] = (),
    *,
    options: Options | None = None,
    progress: Progress = SILENT,
) -> Model:
    """Thresholds and the best epoch are chosen on `dev`. Without it, some documents of `train` serve for that."""
    kind, options = model_class(name), options or Options()
    if options.tuning_epochs < 1 or (options.epochs is not None and options.epochs < 1):
        raise LearningError("Train for one epoch or more.")
    if not dev:
        train, dev = hold_out(train, DEV_SHARE)
    if not any(sentence.opinions for sentence in train):
        raise LearningError("The gold to train on holds no opinion. Settle more items, or import gold that has some.")
    return kind.train(task, windows_of(train), windows_of(dev), options, progress)


def save(model: Model, folder: Path) -> None:
    """As JSON, CRFsuite's tables and safetensors, none of which runs code when it is read."""
    folder.mkdir(parents=True, exist_ok=True)
    [name] = [name for name, kind in MODELS.items() if kind.class_name == type(model).__name__]
    manifest = {"format": FORMAT, "model": name, "task": asdict(model.task), "settings": model.settings}
    manifest["details"] = model.write(folder)
    manifest["digests"] = {file.name: _digest(file) for file in folder.glob("*.*") if file.name != MANIFEST}
    (folder / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


def load(folder: Path) -> Model:
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        # CRFsuite trusts its files, and one that is cut short could take the process down.
        if manifest["format"] != FORMAT or any(
            _digest(folder / name) != each for name, each in manifest["digests"].items()
        ):
            raise ValueError("another format, or a changed file")
        stored = manifest["task"]
        fields = (
            tuple(Field(name, tuple(classes)) for name, classes in stored[part]) for part in ("attributes", "flags")
        )
        model = model_class(manifest["model"]).read(Task(tuple(stored["roles"]), *fields), folder, manifest["details"])
        model.settings = manifest["settings"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise LearningError(f"{folder} holds no opinion model that this version can read. Train it again.") from error
    return model


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
