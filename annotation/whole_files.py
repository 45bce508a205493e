"""Files and folders that appear whole or not at all, even if the disk fills or the process is killed."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from annotation.errors import InputError


@contextmanager
def writing(path: Path, *, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A failure in the block leaves an earlier file as it was."""
    path = path.resolve()
    with _draft_in(path.parent) as draft:
        draft.touch(mode)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    _sync_folder(path.parent)


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """A folder that exists keeps its place, as a shell may be in it, and gets the files once all are written."""
    folder = folder.resolve()
    is_new = not folder.exists()
    with _draft_in(folder.parent if is_new else folder) as draft:
        draft.mkdir()
        for name, content in files:
            target = draft / name
            if not target.resolve().is_relative_to(draft):
                raise InputError(f'The file name "{name}" leads out of {folder}.')
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        if is_new:
            draft.rename(folder)
        else:
            for entry in list(draft.iterdir()):
                entry.replace(folder / entry.name)


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """What a kill leaves behind is hidden, and named so that nobody takes it for the result."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".samsvar-", suffix=".part", dir=folder) as hidden:
        yield Path(hidden) / "unfinished"


def _sync_folder(folder: Path) -> None:
    """Without this, a power cut could lose the file's new name."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
