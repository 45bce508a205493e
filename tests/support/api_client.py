"""Calls the API with a token, and holds each answer against the OpenAPI description."""

import re

import jsonschema
from django.test import Client

from annotation.api.description import openapi
from annotation.background import jobs
from annotation.models import Job
from annotation.people import api_tokens


def run_jobs():
    while job := Job.objects.filter(state="queued").order_by("pk").first():
        assert jobs.run(job.pk)


class Api:
    """For a member, an address that starts with neither "/" nor "http" is one in their project."""

    def __init__(self, who):
        self.token = api_tokens.issue(account=getattr(who, "account", who), name="test")
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"}, enforce_csrf_checks=True)
        self.project = f"/projects/{who.project.slug}" if hasattr(who, "project") else ""

    def call(self, method, address, status, **options):
        if not address.startswith("http"):
            address = "/api/v1" + (address if address.startswith("/") else f"{self.project}/{address}")
        response = getattr(self.client, method)(address, **options)
        content = response.getvalue()
        assert response.status_code == status, content
        described = _operation(method, response.wsgi_request.path_info)["responses"]
        shapes = described["4XX" if status >= 400 else str(status)].get("content", {})
        if not shapes:
            assert not content
            return None
        shape = shapes[response["Content-Type"]]["schema"]
        if response["Content-Type"] != "application/json":
            return content
        jsonschema.Draft202012Validator(shape | {"components": openapi()["components"]}).validate(response.json())
        return response.json()

    def get(self, address, status=200, **query):
        return self.call("get", address, status, query_params=query)

    def post(self, address, status=200, /, **body):
        return self.call("post", address, status, data=body, content_type="application/json")

    def patch(self, address, status=200, /, **body):
        return self.call("patch", address, status, data=body, content_type="application/json")

    def delete(self, address, status=204):
        return self.call("delete", address, status)

    def every(self, address, **query):
        page = self.get(address, **query)
        yield from page["results"]
        while page["next"]:
            yield from (page := self.get(page["next"]))["results"]

    def report(self, name, **query):
        assert self.get(f"reports/{name}", 202, **query)["state"] == "updating"
        run_jobs()
        result = self.get(f"reports/{name}", **query)
        assert result["state"] == "current"
        return result["content"]


def _operation(method, address):
    paths = openapi()["paths"].items()
    return next(
        methods[method]
        for path, methods in paths
        if method in methods and re.fullmatch(re.sub("{.*?}", "[^/]+", path), address)
    )
