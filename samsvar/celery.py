"""The Celery app: on Redis where REDIS_URL is set, otherwise on a folder in SAMSVAR_HOME."""

import os
import sys
from typing import Any

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "samsvar.settings")


def broker_settings() -> dict[str, Any]:
    if settings.REDIS_URL:
        timeouts = {"socket_connect_timeout": 1, "socket_timeout": 5, "max_retries": 0}
        return {"broker_url": settings.REDIS_URL, "broker_transport_options": timeouts}
    messages = settings.SAMSVAR_HOME / "broker" / "messages"
    messages.mkdir(parents=True, exist_ok=True)
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "samsvar.broker:Transport",
        # No limit: this transport would take up to two seconds to notice that there is room again.
        "worker_prefetch_multiplier": 0,
        "broker_transport_options": {
            "data_folder_in": str(messages),
            "data_folder_out": str(messages),
            "control_folder": str(messages.parent / "control"),
            "polling_interval": 0.05,
        },
    }


_import_path = sys.path.copy()
app = Celery("samsvar", include=["annotation.background.tasks"])
sys.path[:] = _import_path  # Celery puts the current folder first, where a user's scripts would hide real modules
app.conf.update(
    **broker_settings(),
    task_default_queue=settings.JOBS_QUEUE,
    # A worker takes both, unless it is started with `--queues`.
    task_queues={name: {"routing_key": name} for name in (settings.JOBS_QUEUE, settings.JOBS_TRAINING_QUEUE)},
    # A thread only waits for the process that its task starts, so an idle worker has no others.
    worker_pool="threads",
    worker_concurrency=4,  # training takes one place at most
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
