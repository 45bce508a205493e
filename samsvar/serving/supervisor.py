"""Starts an installation, keeps it running, and stops it."""

import gc
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from django.core.files import locks
from django.db import connection

from annotation.errors import InputError
from samsvar.database import open_database
from samsvar.home import home_folder
from samsvar.serving import web, worker
from samsvar.serving.address import Address
from samsvar.serving.children import STOP_SIGNALS, Child, keep_running

# Time for the processes of a server that was just stopped to end.
HANDOVER_SECONDS = 1


def serve(*, host: str, port: int, prepare: Callable[[Address], str], announce: Callable[[str], None]) -> None:
    """Run until interrupted. `prepare` runs on the open database, and its text is announced once the server is up."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _only_server_in(home_folder()) as record_url:
        address = Address.claim(host, port)
        record_url(address.url)
        os.environ["SAMSVAR_HOSTS"] = ",".join(filter(None, [os.environ.get("SAMSVAR_HOSTS"), *address.hosts()]))
        with _loading():
            import_module("samsvar.wsgi")
            import_module("samsvar.urls")
        open_database()
        greeting = prepare(address)
        gc.collect()  # migrations leave much garbage
        gc.freeze()
        connection.close()  # a connection must never cross a fork

        # Jobs survive a sudden end, so the worker gets no grace.
        children = [Child("worker", worker.run), Child("web server", partial(web.run, address), grace_seconds=3)]
        try:
            for child in children:
                child.start()
            _wait_for(address, children[-1])
            announce(greeting)
            keep_running(children)
        finally:
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            for child in children:
                child.stop()


@contextmanager
def _only_server_in(home: Path) -> Iterator[Callable[[str], object]]:
    with (home / "server.lock").open("a+b", buffering=0) as lock:
        deadline = time.monotonic() + HANDOVER_SECONDS
        while not locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
            if time.monotonic() > deadline:
                lock.seek(0)
                raise InputError(
                    f"Samsvar is already running with the data in {home}, at {lock.read().decode()}. "
                    "Use that one, stop it first, or set SAMSVAR_HOME to another folder."
                )
            time.sleep(0.02)
        lock.truncate(0)
        yield lambda url: lock.write(url.encode())


@contextmanager
def _loading() -> Iterator[None]:
    """Keep the garbage collector off what is loaded here: it finds nothing, and makes each child copy the pages."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def _wait_for(address: Address, server: Child) -> None:
    while not address.is_listening():
        if not server.is_alive:
            raise InputError("The web server did not start. The lines above give the cause.")
        time.sleep(0.005)
