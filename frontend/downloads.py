"""A file as a page's answer."""

from pathlib import PurePath

from django.http import HttpResponse
from django.utils.http import content_disposition_header

CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".tex": "application/x-tex; charset=utf-8",
    ".csv": "text/csv; charset=utf-8",
    ".txt": "text/plain; charset=utf-8",
    ".toml": "application/toml; charset=utf-8",
    ".json": "application/json; charset=utf-8",
    ".svg": "image/svg+xml",
    ".pdf": "application/pdf",
    ".zip": "application/zip",
}


def file_response(content: str | bytes, name: str, *, is_viewed: bool = False) -> HttpResponse:
    """The browser saves it under the name, unless it is to be viewed."""
    headers = {"Content-Disposition": content_disposition_header(not is_viewed, name)}
    return HttpResponse(content, CONTENT_TYPES[PurePath(name).suffix], headers=headers)
