"""Markup in whatever people write stays text: in every page, the charts and the HTML report."""

import json
import re

import pytest
from playwright.sync_api import expect

from annotation.background import jobs
from annotation.figures import publishing
from annotation.models import Account
from tests.support.factories import add_texts, change, client_of, exchange, make_account, make_member, make_project
from tests.support.furnishing import addresses_in, finish_jobs, furnish

MARKUP = "\"'></script><img src=x onerror=alert(1)><u id=hit>"
LABELS = ["<u id=hit>", "\"'><img src=x>"]
SCHEME = "".join(f"{key} = {json.dumps(MARKUP)}\n" for key in ("title", "description")) + 'name = "own"\n'
SCHEME += "".join(f"[[labels]]\nname = {json.dumps(name)}\ndescription = {json.dumps(MARKUP)}\n" for name in LABELS)
LIVE = "#hit, img[src=x], [onerror], script:not([src], [type='application/json']), a[href^=javascript]"


@pytest.mark.browser
@pytest.mark.either_database
@pytest.mark.slow
def test_markup_is_inert_everywhere(open_page):
    films = furnish("films", MARKUP, SCHEME, LABELS)
    project, client = films.project, client_of(films.lead)
    Account.objects.filter(pk=films.lead.account_id).update(is_superuser=True)
    project.guidelines.filter(version=2).update(markdown=f"{MARKUP}\n\n[link](javascript:alert(1)) ![a](x)")
    project.members.update(is_annotator=False)
    project.members.filter(group__isnull=False).update(is_annotator=True)
    addresses = addresses_in(films)
    for address in addresses:
        client.get(address)
    finish_jobs()
    publishing.request_draft(project=project, real_names=True)
    finish_jobs()
    draft = publishing.latest_draft(project, real_names=True)

    # Without the policy, so that it is the escaping that is tested.
    page, shown_in = open_page(films.lead, bypass_csp=True), set()

    def look(address, page=page):
        page.goto(address, wait_until="networkidle" if re.search("(adjudicate|annotate)/$", address) else "load")
        assert page.locator(LIVE).count() == 0, address
        if "<u id=hit>" in page.locator("main").text_content():
            shown_in.add(address.split("/")[3] if address.startswith("/p/") else address)

    for address in [*addresses, "/p/films/items/?q=" + "%22%3E%3Cu+id%3Dhit%3E"]:
        response = client.get(address)
        if response.status_code == 200 and "attachment" not in response.get("Content-Disposition", ""):
            if "<main" in response.text:
                assert "'unsafe" not in response["Content-Security-Policy"] and "default-src" in str(response.headers)
                look(address)
            elif response["Content-Type"].startswith("text/html"):
                assert "<u id=hit>" not in response.text, address
    project.overlap = 3
    project.save(update_fields=["overlap"])
    jobs.enqueue(project=project, kind="queue")
    finish_jobs()
    look("/p/films/annotate/", open_page(films.people[2], bypass_csp=True))
    look("/p/films/my-answers/", open_page(films.people[0], bypass_csp=True))
    wanted = {"annotate", "my-answers", "adjudicate", "dashboard", "items", "data", "team", "guidelines", "discussions"}
    assert wanted | {"/", "/administration/"} <= shown_in

    files = publishing.files_of(draft)
    drawn = [name for name in files if name.endswith((".svg", ".html"))]
    assert "report.html" in drawn and len(drawn) > 1
    for name in drawn:
        page.set_content(files[name].decode())
        assert page.locator(LIVE).count() == 0, name
        assert name != "report.html" or "<u id=hit>" in page.locator("body").text_content()


@pytest.mark.browser
@pytest.mark.either_database
def test_markup_is_inert_in_the_opinion_editor(open_page):
    project = make_project(scheme="norec-fine", overlap=3)
    [item] = add_texts(project, [MARKUP])
    annotator = make_member(project, "third")
    for end, polarity in [(11, "positive"), (len(MARKUP), "negative")]:
        member = project.members.create(name=f"{MARKUP}{end}", account=make_account(polarity))
        attributes = {"polarity": polarity, "intensity": "standard", "type": "evaluative"}
        value = {"opinions": [{"spans": {"expression": [[0, end]]}, "attributes": attributes}], "note": MARKUP}
        exchange(member)
        assert exchange(member, change(item.pk, value=value)).receipts[0]["outcome"] == "saved"

    def look(who, address):
        page = open_page(who, bypass_csp=True)
        page.goto(address)
        expect(page.locator("main")).to_contain_text("<u id=hit>", timeout=30_000)
        assert page.locator(LIVE).count() == 0, address

    look(annotator, "/p/films/annotate/")
    exchange(annotator, change(item.pk, value=value))
    judge = make_member(project, "judge", is_annotator=False, is_adjudicator=True, is_lead=True)
    look(judge, "/p/films/adjudicate/")
    look(judge, f"/p/films/items/{item.pk}/")
