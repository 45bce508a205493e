"""What an installed copy holds."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    source = tmp_path / "source"
    packages = [marker.parent.name for marker in ROOT.glob("*/__init__.py")]
    for package in set(packages) - {"tests", "benchmarks"}:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    wanted = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)

    backend = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["build-backend"]
    script = f"import {backend} as backend; backend.build_wheel('..')"
    built = subprocess.run([sys.executable, "-c", script], cwd=source, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr

    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert wanted - set(archive.namelist()) == set()
        [entry_points] = [name for name in archive.namelist() if name.endswith("entry_points.txt")]
        assert "samsvar = samsvar.cli:main" in archive.read(entry_points).decode()
