"""Reads the settings that can be mistyped, and says how to mend them."""

import os
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import environ

from annotation.errors import InputError

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def text(name: str, default: str = "") -> str:
    """Empty is the same as not set, which is how Compose passes on what it was not given."""
    return os.environ.get(name, "").strip() or default


def entries(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def public_url() -> str:
    if not (url := text("SAMSVAR_URL").rstrip("/").lower()):
        return ""
    parts = _split(url)
    if not parts or parts.scheme not in ("http", "https") or url != f"{parts.scheme}://{parts.netloc}" or "@" in url:
        raise InputError("SAMSVAR_URL must be an address without a path, such as https://samsvar.example.org.")
    if parts.scheme == "https" and not entries("SAMSVAR_PROXIES"):
        raise InputError("SAMSVAR_URL is https, which takes a proxy. Put its address in SAMSVAR_PROXIES, as 127.0.0.1.")
    return url.removesuffix(":443" if parts.scheme == "https" else ":80")


def host_of(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return f"[{host}]" if ":" in host else host


def proxies() -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(entry, strict=False) for entry in entries("SAMSVAR_PROXIES")]
    except ValueError:
        raise InputError("SAMSVAR_PROXIES must list addresses or networks, such as 127.0.0.1,10.0.0.0/8.") from None


def database() -> dict[str, Any]:
    """Empty where the data folder's SQLite is meant."""
    if not (url := text("DATABASE_URL")):
        return {}
    with suppress(ValueError):
        found = environ.Env.db_url_config(url) if "://" in url else {}
        if found.get("ENGINE", "").endswith(("postgresql", "sqlite3")):
            return dict(found)
    raise InputError("DATABASE_URL must be like postgres://user:password@host/name. In the password, write / as %2F.")


def log_level() -> str:
    if (level := text("SAMSVAR_LOG_LEVEL", "warning").upper()) not in ("INFO", "WARNING", "ERROR"):
        raise InputError("SAMSVAR_LOG_LEVEL must be info, warning or error.")
    return level


def mail_server() -> dict[str, Any]:
    """The options of Django's SMTP backend; none where there is no server."""
    if not (url := text("SAMSVAR_MAIL_URL")):
        return {}
    if not (parts := _split(url)) or parts.scheme not in ("smtp", "smtp+tls", "smtp+ssl"):
        raise InputError("SAMSVAR_MAIL_URL must be like smtp+tls://user:password@mail.example.org:587.")
    if not public_url():
        raise InputError("SAMSVAR_MAIL_URL needs SAMSVAR_URL too, for the links in the mail.")
    return {
        "host": parts.hostname,
        "port": parts.port,
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_tls": parts.scheme == "smtp+tls",
        "use_ssl": parts.scheme == "smtp+ssl",
    }


def sign_in_provider() -> dict[str, str]:
    if not (issuer := text("SAMSVAR_OIDC_ISSUER")):
        return {}
    parts = _split(issuer)
    # The provider's tokens are trusted because they come straight from it, over TLS.
    if not parts or parts.scheme not in (("http", "https") if parts.hostname in LOOPBACK_NAMES else ("https",)):
        raise InputError("SAMSVAR_OIDC_ISSUER must be an https address, such as https://login.example.org.")
    client = {"client_id": text("SAMSVAR_OIDC_CLIENT_ID"), "secret": text("SAMSVAR_OIDC_CLIENT_SECRET")}
    if not all(client.values()):
        raise InputError("SAMSVAR_OIDC_ISSUER needs SAMSVAR_OIDC_CLIENT_ID and SAMSVAR_OIDC_CLIENT_SECRET too.")
    return {"issuer": issuer.rstrip("/"), "name": text("SAMSVAR_OIDC_NAME", parts.hostname or ""), **client}


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        return parts if parts.hostname and parts.port != 0 else None
    except ValueError:
        return None
