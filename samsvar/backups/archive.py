"""The file's format, and the check that a file is whole."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated

import orjson
from pydantic import AfterValidator, BaseModel

from annotation.errors import InputError
from samsvar import __version__
from samsvar.backups.state_files import STATE_FOLDERS

FORMAT = 1
MANIFEST = "samsvar-backup.json"
CHUNK_BYTES = 1 << 20


def _within_state(name: str) -> str:
    parts = Path(name).parts
    if len(parts) < 2 or parts[0] not in STATE_FOLDERS or ".." in parts or "\0" in name:
        raise ValueError(f"{name} is outside the folders that a backup holds")
    return name


class Table(BaseModel):
    columns: list[str]
    rows: int
    last_id: int  # the highest that was ever given, so that none is given twice
    sha256: str


class Manifest(BaseModel):
    format: int = FORMAT
    version: str = __version__
    created_at: datetime
    database: str
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    files: dict[Annotated[str, AfterValidator(_within_state)], str]  # each one's SHA-256

    def checksums(self) -> dict[str, str]:
        tables = {table_entry(name): table.sha256 for name, table in self.tables.items()}
        return tables | {file_entry(name): checksum for name, checksum in self.files.items()}


def table_entry(name: str) -> str:
    return f"tables/{name}.jsonl"


def file_entry(name: str) -> str:
    return f"files/{name}"


def write_entry(archive: zipfile.ZipFile, name: str, chunks: Iterable[bytes]) -> str:
    """Its checksum."""
    digest = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as entry:
        for chunk in chunks:
            digest.update(chunk)
            entry.write(chunk)
    return digest.hexdigest()


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def from_newer_version(path: Path, version: str) -> InputError:
    return InputError(
        f"{path} was made by a newer Samsvar ({version}) than this one ({__version__}). Upgrade, then restore it."
    )


@contextmanager
def checked(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Opens a backup, after reading all of it and comparing every checksum."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = _manifest_of(archive, path)
            for name, checksum in manifest.checksums().items():
                with archive.open(name) as entry:
                    if hashlib.file_digest(entry, "sha256").hexdigest() != checksum:  # type: ignore[call-overload]
                        raise ValueError(f"{name} does not match its checksum")
        except InputError:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            RuntimeError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(
                f"{path} is damaged, or is not a backup of Samsvar. Nothing was changed. Use another copy.\n{error}"
            ) from None
        yield archive, manifest


def _manifest_of(archive: zipfile.ZipFile, path: Path) -> Manifest:
    data = orjson.loads(archive.read(MANIFEST))
    # Before the rest, which a newer format may lay out differently.
    if data["format"] > FORMAT or _release(str(data["version"])) > _release(__version__):
        raise from_newer_version(path, data["version"])
    return Manifest.model_validate(data)


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]
