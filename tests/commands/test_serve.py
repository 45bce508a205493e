"""`samsvar serve` and `samsvar demo`, as real processes."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

from annotation.errors import InputError
from samsvar.assets import fingerprint
from samsvar.serving.address import Address
from tests.conftest import wait_until


class Server:
    def __init__(self, arguments, env, folder):
        self.log = folder / "server.log"
        with self.log.open("w") as log:
            command = [sys.executable, "-m", "samsvar", *arguments]
            self.process = subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log)

    def wait_until_up(self):
        wait_until(lambda: "Ctrl-C" in self.log.read_text() or self.process.poll() is not None)
        self.greeting = self.log.read_text()
        assert "Ctrl-C" in self.greeting, self.greeting
        self.url, *self.links = re.findall(r"http://\S+", self.greeting)
        self.port = self.url.rpartition(":")[2]

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def end_with(self, number):
        family = self.family()
        self.process.send_signal(number)
        self.process.wait(30)
        wait_until(lambda: not any(map(is_running, family)), seconds=10)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()
        return self.process.returncode


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def start(samsvar, tmp_path):
    servers = []

    def start_server(*arguments, **env):
        servers.append(server := Server(arguments, samsvar.env | env, tmp_path))
        server.wait_until_up()
        return server

    yield start_server
    for server in servers:
        server.process.kill()
        server.process.wait()


def get(url, **headers):
    with build_opener(ProxyHandler({})).open(Request(url, headers=headers), timeout=30) as response:
        return SimpleNamespace(text=response.read().decode(), headers=response.headers)


def query(home, statement, *params):
    with closing(sqlite3.connect(home / "samsvar.sqlite3", timeout=30)) as database, database:
        return database.execute(statement, params).fetchall()


def leave_a_running_job(home, worker):
    """One that looks alive for ever, so that only knowing of its worker's death can free it."""
    query(
        home,
        """INSERT INTO annotation_job (project_id, kind, subject, params, state, progress, message, error, attempts,
                                       worker, via, created_at, alive_at)
           SELECT MIN(id), 'queue', 'cut short', '{}', 'running', 0, '', '', 1, ?, '', '2000-01-01', '2999-01-01'
           FROM annotation_project""",
        worker,
    )


def test_serve_from_first_start_to_ctrl_c(start, samsvar, tmp_path):
    home = tmp_path / "home"
    server = start("serve", "--port", "0")
    assert server.url.startswith("http://127.0.0.1:")
    page = get(server.links[0]).text
    assert 'type="password"' in page
    sheet = get(server.url + re.search(r'/static/[^"]+\.css', page)[0])
    assert "immutable" in sheet.headers["Cache-Control"]
    with pytest.raises(HTTPError, match="404") as refusal:
        get(f"{server.url}/nothing/here")
    assert "DEBUG" not in refusal.value.read().decode()
    key = (home / "secret-key").read_text()

    second = samsvar("serve", "--port", "0", check=False)
    assert second.returncode == 1
    assert f"already running with the data in {home}, at {server.url}" in second.stderr

    if sys.platform == "linux":
        [web] = [process for process in server.family() if process.net_connections("tcp")]
        assert not [mapped.path for mapped in web.memory_maps() if "numpy" in mapped.path]
    assert server.end_with(signal.SIGINT) == 0

    again = start("serve", "--port", server.port)
    assert (home / "secret-key").read_text() == key
    with pytest.raises(HTTPError, match="400"):
        get(again.links[0], Host="another.example")
    assert again.end_with(signal.SIGTERM) == 0
    assert "add 'another.example' to SAMSVAR_HOSTS" in again.log.read_text()


def test_the_demo_keeps_apart_and_survives_kills(start, tmp_path):
    home = tmp_path / "home" / "demo"
    real_database = tmp_path / "real.sqlite3"
    server = start("demo", "--port", "0", DATABASE_URL=f"sqlite:///{real_database}")
    assert not real_database.exists()
    assert [path.name for path in home.parent.iterdir()] == ["demo"]
    answers = query(home, "SELECT COUNT(*) FROM annotation_answer")

    def cut_jobs_are_done():
        return query(home, "SELECT DISTINCT state FROM annotation_job WHERE subject = 'cut short'") == [("done",)]

    [(worker_name,)] = wait_until(lambda: query(home, "SELECT name FROM annotation_worker"))
    children = psutil.Process(server.process.pid).children
    leave_a_running_job(home, worker_name)
    for child in children():
        os.kill(child.pid, signal.SIGKILL)
    wait_until(cut_jobs_are_done)
    wait_until(Address("", "127.0.0.1", int(server.port)).is_listening)

    server.end_with(signal.SIGKILL)
    leave_a_running_job(home, worker_name)
    again = start("demo", "--port", server.port)
    wait_until(cut_jobs_are_done)
    assert query(home, "SELECT COUNT(*) FROM annotation_answer") == answers
    assert again.links != server.links
    assert get(again.links[0]).text


def test_a_taken_port_is_refused_even_where_its_owner_would_share():
    taken = socket.create_server(("127.0.0.1", 0), reuse_port=True)
    with taken, pytest.raises(InputError, match=r"is in use.*--port"):
        Address.claim("127.0.0.1", taken.getsockname()[1])


def test_a_host_that_is_no_name_is_refused():
    with pytest.raises(InputError, match="not an address of this machine"):
        Address.claim("two..dots", 0)


def test_on_a_network_it_answers_to_its_own_names_and_links_to_a_shared_one(monkeypatch):
    ips = ["127.0.0.1", "169.254.0.9", "192.0.2.7"]
    interfaces = {ip: [SimpleNamespace(family=socket.AF_INET, address=ip)] for ip in ips}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: interfaces)
    address = Address("0.0.0.0", "0.0.0.0", 8000)
    assert address.url == "http://192.0.2.7:8000"
    assert {*ips, socket.gethostname()} <= set(address.hosts())
    assert "*" not in address.hosts()


def test_static_addresses_change_with_any_file(tmp_path, monkeypatch):
    module = Path(tmp_path, "skin", "static", "js", "imported.js")
    module.parent.mkdir(parents=True)
    (tmp_path / "skin" / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    module.write_text("1")
    before = fingerprint("skin")
    assert fingerprint("skin") == before
    module.write_text("2")
    assert fingerprint("skin") != before
