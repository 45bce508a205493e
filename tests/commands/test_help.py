"""`--help` must answer at once."""

import subprocess
import sys

EVERY_HELP = """
import sys
from samsvar.cli import main

for command in [[], *([name] for name in main.commands)]:
    main([*command, "--help"], standalone_mode=False)
print(*{name.partition(".")[0] for name in sys.modules} - sys.stdlib_module_names, file=sys.stderr)
"""


def test_help_loads_no_library_but_click():
    result = subprocess.run([sys.executable, "-c", EVERY_HELP], capture_output=True, text=True, check=True)
    assert "--scheme" in result.stdout
    loaded = {name for name in result.stderr.split() if not name.startswith("_")}
    assert loaded - {"sitecustomize"} == {"click", "samsvar", "annotation", "learning"}
