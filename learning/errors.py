"""What can stop a model, in words for the user."""

from importlib.util import find_spec
from typing import Literal

Extra = Literal["torch", "vectors"]
MODULES_OF_EXTRA: dict[Extra, tuple[str, ...]] = {"torch": ("torch", "transformers"), "vectors": ("gensim",)}
INSTALLING: dict[Extra, str] = {"torch": "pip install '.[torch]'", "vectors": "make vectors"}


class LearningError(Exception):
    """A fault in the data or the options. The message names the remedy, and is shown as it is."""


class MissingExtraError(LearningError):
    pass


def has_extra(extra: Extra) -> bool:
    """Imports nothing, so a page may ask."""
    return all(map(find_spec, MODULES_OF_EXTRA[extra]))


def require_extra(extra: Extra, purpose: str) -> None:
    if not has_extra(extra):
        libraries = " and ".join(MODULES_OF_EXTRA[extra])
        raise MissingExtraError(f"{purpose} needs {libraries}. To install, run in Samsvar's clone: {INSTALLING[extra]}")
