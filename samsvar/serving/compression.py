"""Which responses are worth compressing."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware

ONE_PACKET_BYTES = 1_000


class Compression(GZipMiddleware):
    """Leaves out a save's reply, which is small anyway, and downloads, which would take nearly twice as long."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_small = isinstance(response, HttpResponse) and len(response.content) < ONE_PACKET_BYTES
        is_download = response.get("Content-Disposition", "").startswith("attachment")
        return response if is_small or is_download else super().process_response(request, response)
