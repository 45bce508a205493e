"""Where the server listens, and the names that it answers to."""

import errno
import socket
from dataclasses import dataclass
from ipaddress import ip_address

import psutil

from annotation.errors import InputError


@dataclass(frozen=True)
class Address:
    name: str  # as the user gave it
    ip: str
    port: int

    @classmethod
    def claim(cls, host: str, port: int) -> Address:
        """Check that the address is free. Granian would silently share a port with another of its kind."""
        name = host.strip("[]")
        try:
            # IPv4 first: `localhost` may also name an IPv6 address that is switched off.
            family, *_, place = min(socket.getaddrinfo(name, port, type=socket.SOCK_STREAM))
            with socket.create_server(place[:2], family=family) as trial:
                return cls(name, *trial.getsockname()[:2])
        except (OSError, UnicodeError) as error:
            code = getattr(error, "errno", None)
            if code == errno.EADDRINUSE:
                raise InputError(f"Port {port} is in use by another program. Choose another with --port.") from None
            if code == errno.EACCES:
                raise InputError(f"You may not listen on port {port}. Choose one above 1023 with --port.") from None
            raise InputError(
                f'"{host}" is not an address of this machine. Use --host 127.0.0.1 for this machine alone, '
                "or --host 0.0.0.0 for its network."
            ) from None

    @property
    def is_everywhere(self) -> bool:
        return ip_address(self.ip).is_unspecified

    @property
    def local_ip(self) -> str:
        if self.is_everywhere:
            return "::1" if ":" in self.ip else "127.0.0.1"
        return self.ip

    def hosts(self) -> list[str]:
        """The names by which a browser may reach it, the best for links first."""
        if not self.is_everywhere:
            return [_in_url(self.name), _in_url(self.ip)]
        families = {socket.AF_INET, socket.AF_INET6} if ":" in self.ip else {socket.AF_INET}
        own = [
            ip_address(entry.address)
            for entries in psutil.net_if_addrs().values()
            for entry in entries
            if entry.family in families
        ]
        own.sort(key=lambda ip: (ip.is_link_local, ip.is_loopback))
        machine = socket.gethostname()
        return [*(_in_url(str(ip)) for ip in own), machine, f"{machine.partition('.')[0]}.local", _in_url(self.ip)]

    @property
    def url(self) -> str:
        return f"http://{self.hosts()[0]}:{self.port}"

    def is_listening(self) -> bool:
        try:
            socket.create_connection((self.local_ip, self.port), timeout=1).close()
        except OSError:
            return False
        return True


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
