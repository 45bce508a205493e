"""docker-compose.yml: what it promises, and its commands run as processes."""

import os
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg2
import pytest
import redis
import requests
import yaml

from tests.conftest import missing, wait_until
from tests.pages.test_single_sign_on import Browser
from tests.support.factories import PASSWORD
from tests.support.servers import spare_port

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_only_the_proxy_is_published_and_nothing_has_a_default_secret():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy"]
    assert [name for name, service in SERVICES.items() if "healthcheck" not in service] == ["migrate"]
    for service in SERVICES.values():
        for name, value in service.get("environment", {}).items():
            assert not re.search("PASSWORD|SECRET", name) or re.fullmatch(r"\$\{\w+:(-|\?.+)\}", value)
    assert re.findall(r"^USER (\d+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["10001"]
    packages = {marker.parent.name for marker in ROOT.glob("*/__init__.py")} - {"tests", "benchmarks"}
    assert {f"!{package}" for package in packages} < set((ROOT / ".dockerignore").read_text().split())


@pytest.mark.slow
def test_compose_accepts_the_files_but_not_without_a_password():
    program = shutil.which("docker-compose") or missing("docker-compose is not on PATH")

    def config(*files, **env):
        command = [program, "--env-file", os.devnull, "-f", "docker-compose.yml", *files, "config"]
        return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    def published(result):
        assert result.stderr == ""
        return [
            (one.get("host_ip"), one["published"])
            for one in yaml.safe_load(result.stdout)["services"]["proxy"]["ports"]
        ]

    assert "POSTGRES_PASSWORD" in config().stderr
    assert published(config(POSTGRES_PASSWORD="x")) == [("127.0.0.1", "8000")]
    https = config("-f", "docker-compose.https.yml", POSTGRES_PASSWORD="x", SAMSVAR_URL="https://lab.example.org")
    assert published(https) == [(None, "80"), (None, "443")]


@pytest.fixture
def stores():
    """A database and a queue of the test's own."""
    if not (os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL")):
        missing("DATABASE_URL and REDIS_URL do not name a PostgreSQL and a Redis server")
    name = f"samsvar_compose_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(os.environ["DATABASE_URL"])) as server:
        server.autocommit = True
        server.cursor().execute(f"CREATE DATABASE {name}")
        own = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
        yield {"DATABASE_URL": own, "REDIS_URL": os.environ["REDIS_URL"], "SAMSVAR_QUEUE": name}
        server.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")
    broker = redis.from_url(os.environ["REDIS_URL"])
    for key in broker.scan_iter(f"*{name}*"):
        broker.delete(key)


def end(process):
    family = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    process.kill()
    process.wait()
    for child in psutil.wait_procs(family, timeout=0)[1]:
        child.kill()


def as_process(command, port=None):
    """The file's command, with loopback and a spare port for the container's own."""
    swaps = {"samsvar": str(Path(sys.executable).with_name("samsvar")), "0.0.0.0": "127.0.0.1", "8000": str(port)}
    return [swaps.get(word, word) for word in command if word != "CMD"]


def write_caddyfile(folder, ports):
    """As it is, but for where it listens and finds the web servers. `localhost` gets Caddy's own certificate."""
    text = (ROOT / "Caddyfile").read_text().replace(":8001", f":{spare_port()}")
    text = text.replace("admin off", f"admin off\ndefault_bind 127.0.0.1\nhttp_port {spare_port()}")
    text = re.sub(r"dynamic a web 8000 \{.*?\}", f"to 127.0.0.1:{ports[0]} 127.0.0.1:{ports[1]}", text, flags=re.S)
    (folder / "Caddyfile").write_text(text)


@pytest.mark.slow
def test_its_commands_serve_a_team_over_https(stores, samsvar, tmp_path):
    caddy = shutil.which("caddy") or missing("caddy is not on PATH")
    url, ports, log = f"https://localhost:{spare_port()}", [spare_port(), spare_port()], tmp_path / "all.log"
    given = SERVICES["web"]["environment"]
    env = samsvar.env | {name: re.sub(r"\$\{\w+:-(.*)\}", r"\1", given[name]) for name in given if "SAMSVAR" in name}
    env |= stores | {"SAMSVAR_URL": url, "SAMSVAR_PROXIES": "127.0.0.1"}

    def run(command, port=None):
        return subprocess.run(as_process(command, port), env=env, cwd=tmp_path, capture_output=True, text=True)

    with ExitStack() as cleanup:
        output = cleanup.enter_context(log.open("a"))

        def start(command, **more):
            process = subprocess.Popen(command, env=env | more, cwd=tmp_path, stdout=output, stderr=output)
            cleanup.callback(end, process)
            return process

        assert "samsvar migrate" in run(SERVICES["worker"]["command"]).stderr
        assert run(SERVICES["migrate"]["command"]).returncode == 0
        assert run(SERVICES["worker"]["healthcheck"]["test"]).returncode == 1
        assert run(SERVICES["web"]["healthcheck"]["test"], ports[0]).returncode == 1
        assert SERVICES["web"]["deploy"] == SERVICES["worker"]["deploy"] == {"replicas": 2}
        webs = [start(as_process(SERVICES["web"]["command"], port)) for port in ports]
        workers = [start(as_process(SERVICES["worker"]["command"])) for _ in range(2)]
        for service, port in [("web", ports[0]), ("web", ports[1]), ("worker", None)]:
            wait_until(lambda: run(SERVICES[service]["healthcheck"]["test"], port).returncode == 0, 180)  # noqa: B023
        write_caddyfile(tmp_path, ports)
        start([caddy, "run"], SAMSVAR_SITE=url, XDG_DATA_HOME=str(tmp_path), XDG_CONFIG_HOME=str(tmp_path))
        wait_until(lambda: "certificate obtained" in log.read_text())

        lead = Browser(url)
        lead.verify, lead.headers["Origin"] = str(tmp_path / "caddy/pki/authorities/local/root.crt"), url
        link = run(["samsvar", "first-account"]).stdout.strip()
        welcome = lead.send_form(link, username="ana", password=PASSWORD, repeated=PASSWORD)
        assert "Strict-Transport-Security" in welcome.headers
        assert all(cookie.secure for cookie in lead.cookies)
        plain = Browser("").get(f"http://127.0.0.1:{ports[0]}/sign-in/", allow_redirects=False)
        assert plain.headers["Location"] == f"{url}/sign-in/"
        wait_until(lambda: all(f"worker-{one.pid}@" in lead.open("/administration/").text for one in workers), 120)
        token = re.search(r"samsvar_[0-9a-f]{64}", lead.send_form("/account/tokens/", name="test").text)[0]

        def api(method, address, **options):
            headers = {"Authorization": f"Bearer {token}"}
            response = lead.request(method, f"{url}/api/v1/projects{address}", headers=headers, **options)
            assert response.ok, response.text
            return response.json()

        api("POST", "", json={"name": "Films", "preset": "senticomments"})
        table = "id,text,Bo,Cy\n" + "".join(f"{n},private {n},{n % 2 * 2 - 1:+},{n % 2 * 2 - 1:+}\n" for n in range(40))
        source = api("POST", "/films/imports", files={"files": ("films.csv", table)})["id"]
        job = api("POST", f"/films/imports/{source}/start", json={})["id"]
        wait_until(lambda: api("GET", f"/films/jobs/{job}")["state"] == "done", 120)

        # One of each is enough, also for the queue that training has.
        end(webs[0])
        end(workers[0])
        wait_until(lambda: api("GET", "/films/reports/agreement")["state"] == "current", 120)
        figures = api("GET", "/films/reports/agreement")["content"]["figures"]
        assert (1, 40) in [(one["value"], one["n"]) for one in figures if one["measure"] == "alpha"]
        script = "import django; django.setup(); from annotation.background import jobs\n"
        script += "from annotation.models import Project\n"
        script += "print(jobs.enqueue(project=Project.objects.get(), kind='evaluate').pk)"
        training = int(run([sys.executable, "-c", script]).stdout)
        wait_until(lambda: api("GET", f"/films/jobs/{training}")["state"] != "queued", 120)
        workers[1].terminate()
        assert workers[1].wait(120) == 0
        assert lead.open("/ready").json()["database"]

        webs[1].terminate()
        webs[1].wait(60)
        with pytest.raises(requests.HTTPError, match=r"50[23]"):
            lead.open(link).raise_for_status()
    assert "by account 1 200" in log.read_text()
    assert not [secret for secret in ("private 1", token, link.split("/")[-2]) if secret in log.read_text()]
