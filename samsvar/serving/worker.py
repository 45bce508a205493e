"""The Celery worker that `samsvar serve` and `samsvar worker` run."""

import gc
import hashlib
import os
import socket
import warnings
from importlib import import_module

import django
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import connection

# Loaded once here, and shared by the processes that run jobs. Not scikit-learn, which is too large to keep idle.
PRELOADED = ["annotation.analysis.builder", "annotation.figures.studies"]


def run(called: str = "") -> None:
    os.nice(5)  # annotators come first
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    django.setup()
    from annotation.background import jobs
    from samsvar.celery import app

    # One server runs in a home, and one process has an id, so whatever bears this name was left by a dead worker.
    called = called or f"serve-{hashlib.sha256(bytes(settings.SAMSVAR_HOME)).hexdigest()[:12]}"
    name = f"{called}@{socket.gethostname()}"
    jobs.take_back(worker=name)
    jobs.mark_alive(worker=name)
    connection.close()

    for module in PRELOADED:
        import_module(module)
    gc.freeze()
    warnings.filterwarnings("ignore", category=SecurityWarning)  # advises an option that `serve` does not have
    app.Worker(
        hostname=name,
        quiet=True,
        redirect_stdouts=False,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()
