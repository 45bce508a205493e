"""Child processes that never outlive their parent, and take their own children with them."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import NoReturn

from annotation.background.processes import PROCESSES

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# One that keeps crashing is started no more often than this.
RESTART_SECONDS = 2


class Child:
    def __init__(self, name: str, target: Callable[[], None], *, grace_seconds: float = 0) -> None:
        self.name, self.target, self.grace_seconds = name, target, grace_seconds
        self.process: BaseProcess | None = None
        self.started_at = 0.0

    def start(self) -> None:
        # A stop signal waits until the parent knows the child, and the child has left the parent's group.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            process = PROCESSES.Process(name=self.name, target=_run_tied_to_parent, args=[self.target])
            process.start()
            self.process, self.started_at = process, time.monotonic()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    @property
    def is_alive(self) -> bool:
        return self.process is not None and self.process.is_alive()

    def stop(self) -> None:
        if not (self.process and self.process.pid):
            return
        if self.grace_seconds:
            self.process.terminate()
            self.process.join(self.grace_seconds)
        self.process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()
        self.process = None


def keep_running(children: list[Child]) -> NoReturn:
    while True:
        # Grandchildren hold a sentinel open after their parent's death, hence the timeout.
        wait([child.process.sentinel for child in children if child.process], timeout=0.5)
        for child in children:
            if not child.is_alive:
                logger.warning("The %s stopped, and is started again.", child.name)
                child.stop()
                time.sleep(max(0, child.started_at + RESTART_SECONDS - time.monotonic()))
                child.start()


def _run_tied_to_parent(target: Callable[[], None]) -> None:
    os.setsid()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    target()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(os.getpid(), signal.SIGKILL)
