"""Runs the examples in a page of the manual."""

import doctest
import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language, section=None):
    """Each fenced block in that language, in the page or one `##` section of it, with the line that it starts on."""
    text = (DOCS / page).read_text(encoding="utf-8")
    span = re.search(rf"(?ms)^## {section}$.*?(?=^## |\Z)", text).span() if section else ()
    blocks = re.compile(rf"(?ms)^```{language}\n(.*?)^```$").finditer(text, *span)
    return [(text.count("\n", 0, block.start(1)), block[1]) for block in blocks]


def tutorial_commands():
    """The arguments of each `samsvar` command in the tutorial's `sh` blocks."""
    script = "".join(block for _, block in examples("tutorial.md", "sh")).replace("\\\n", "")
    return [shlex.split(line)[1:] for line in script.splitlines()]


def run_python_examples(page, section=None, **names):
    """In order, sharing `names` and their own. A block with `>>>` must also print what the page shows."""
    blocks = examples(page, "python", section)
    assert blocks, f"{page} has no Python example"
    for line, source in blocks:
        session = doctest.DocTestParser().get_doctest(source, names, page, page, line)
        if not session.examples:
            exec(compile("\n" * line + source, page, "exec"), names)
            continue
        faults = []
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        assert not runner.run(session, out=faults.append, clear_globs=False).failed, "".join(faults)
        names = session.globs
    return names
