"""A scratch installation, driven from outside as a user would."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import psutil
import psycopg2

from samsvar.database import open_database

HOST = "127.0.0.1"
PATIENCE_SECONDS = 1_800


class Installation:
    def __init__(self, folder: Path, env: dict[str, str] | None = None) -> None:
        self.folder, self.env = folder, env
        self.server: subprocess.Popen[bytes] | None = None
        self.port = spare_port()
        self.url = f"http://{HOST}:{self.port}"

    def run(self, *arguments: object) -> None:
        result = subprocess.run(_command(*arguments), cwd=self.folder, env=self.env, capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(result.stderr)

    def launch(self, *arguments: object, log: IO[str] | None = None) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            _command(*arguments), cwd=self.folder, env=self.env, stdout=subprocess.DEVNULL, stderr=log
        )

    def start(self) -> None:
        """Returns once it has served a page."""
        self.server = self.launch("serve", "--port", self.port)
        wait_until(self._serves_a_page)

    def stop(self) -> None:
        if self.server:
            self.server.terminate()
            self.server.wait()

    def processes(self) -> list[psutil.Process]:
        assert self.server
        main = psutil.Process(self.server.pid)
        return [main, *main.children(recursive=True)]

    def _serves_a_page(self) -> bool:
        if self.server and self.server.poll() is not None:
            raise RuntimeError("The server stopped.")
        with suppress(ConnectionError), closing(HTTPConnection(HOST, self.port)) as connection:
            connection.request("GET", "/sign-in/")
            return connection.getresponse().status == 200
        return False


@contextmanager
def scratch_installation(*, postgres: str, redis: str, keep: bool = False) -> Iterator[Installation]:
    """This process opens the same database, to set the scene. With `keep`, the data outlasts it."""
    name = f"samsvar_benchmark_{os.getpid()}"
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix=name, delete=not keep)))
        database = cleanup.enter_context(_scratch_database(postgres, name, keep)) if postgres else ""
        os.environ.update(SAMSVAR_HOME=str(folder / "home"), DATABASE_URL=database, REDIS_URL=redis, SAMSVAR_QUEUE=name)
        open_database()
        installation = Installation(folder)
        cleanup.callback(installation.stop)
        yield installation


def spare_port() -> int:
    with socket.create_server((HOST, 0)) as spare:
        return spare.getsockname()[1]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.01)


def _command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "samsvar", *map(str, arguments)]


@contextmanager
def _scratch_database(server_url: str, name: str, keep: bool) -> Iterator[str]:
    with closing(psycopg2.connect(server_url)) as server:
        server.autocommit = True
        server.cursor().execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            if not keep:
                server.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")
