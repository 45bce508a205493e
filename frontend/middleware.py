"""What holds for every request: the limits on uploads, and who acts."""

from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from annotation import audit
from annotation.models.audit import Via
from annotation.transfer import uploads


def acting(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Tells the audit log who makes the request. The API sets `request.user` later, once it has read the token."""

    def respond(request: HttpRequest) -> HttpResponse:
        via = Via.API if request.path_info.startswith("/api/") else Via.PAGE
        with audit.acting(lambda: audit.Actor(request.user.pk, via)):
            return get_response(request)

    return respond


class UploadLimits:
    """Refuses an upload that is over the limits, before anything else reads it."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and uploads.is_too_large(int(length[:20]) - settings.DATA_UPLOAD_MAX_MEMORY_SIZE):
            return _refusal(request, uploads.TOO_LARGE)
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: object, *_: object) -> HttpResponse | None:
        """The check of the CSRF token would meet too many files first, and answer with a bare 400."""
        if request.content_type == "multipart/form-data" and not getattr(view, "csrf_exempt", False):
            try:
                request.FILES.keys()
            except TooManyFilesSent:
                return _refusal(request, uploads.TOO_MANY)
        return None


def _refusal(request: HttpRequest, cause: str) -> HttpResponse:
    if request.accepts("text/html") and "Authorization" not in request.headers:
        return render(request, "frontend/data/refused.html", {"cause": cause}, status=413)
    return JsonResponse({"detail": cause}, status=413)
