"""For a container's health check or a monitor."""

import logging

from django.db import Error as DatabaseFault
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe

from annotation.background import jobs
from frontend.guards import public

logger = logging.getLogger(__name__)


@public
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"web": True})


@public
@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    """People can annotate without a worker, so only the database decides the status."""
    try:
        return JsonResponse({"database": True, "worker": jobs.worker_is_running()})
    except DatabaseFault as error:
        logger.warning("Not ready: %s", error)
        return JsonResponse({"database": False, "worker": False}, status=503)


urlpatterns = [path("health", health, name="health"), path("ready", ready, name="ready")]
