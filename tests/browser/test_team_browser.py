import pytest
from playwright.sync_api import expect

from annotation.people import invitations
from tests.support.factories import PASSWORD

MARKUP = "<i>Ana</i>"


@pytest.mark.browser
@pytest.mark.either_database
def test_a_lead_sets_up_a_team_and_its_guidelines(open_page, project, lead):
    page = open_page(permissions=["clipboard-read"])
    page.goto(invitations.sign_in_link(lead.account))
    expect(page.get_by_role("link", name="Films")).to_be_visible()

    page.goto("/p/films/guidelines/edit/")
    page.get_by_label("Text, in Markdown").fill(f"A **secret** rule {MARKUP}")
    expect(page.locator("#preview strong")).to_have_text(["secret"])
    page.get_by_role("button", name="Publish").click()
    expect(page.locator(".guidelines")).to_have_text(f"A secret rule {MARKUP}")

    page.get_by_role("link", name="Team").click()
    page.get_by_label("Name", exact=True).fill("CG")
    page.get_by_label("What it may read").select_option(label="Label descriptions only")
    page.get_by_role("button", name="Add group").click()
    page.get_by_label("Names, one a line").fill(f"{MARKUP}\nSecond")
    page.get_by_label("Group", exact=True).select_option(label="CG")
    page.get_by_role("button", name="Make invitation links").click()
    page.get_by_role("button", name=f"Copy {MARKUP}").click()

    guest = open_page()
    guest.goto(page.evaluate("navigator.clipboard.readText()"))
    guest.get_by_label("User name").fill("ana")
    guest.get_by_label("Password").fill(PASSWORD)
    guest.get_by_label("Repeat it").fill(PASSWORD)
    guest.get_by_role("button", name="Create account and join").click()
    guest.get_by_role("navigation").get_by_role("link", name="Guidelines").click()
    expect(guest.get_by_text("Go by these descriptions")).to_be_visible()
    assert "secret" not in guest.content()

    page.get_by_role("link", name="Back to the team").click()
    page.get_by_label(f"{MARKUP}: Group").select_option(label="No group")
    page.get_by_role("button", name="Save roles and groups").click()
    expect(page.get_by_text("Roles and groups are saved.")).to_be_visible()
    assert page.locator("main i").count() == 0
    guest.reload()
    expect(guest.get_by_text("secret")).to_be_visible()

    page.goto("/p/films/guidelines/edit/")
    page.context.clear_cookies(name="sessionid")
    page.get_by_label("Text, in Markdown").fill("Written after the login expired")
    expect(page.get_by_text("You have been signed out")).to_be_visible()
    expect(page.locator("#preview strong")).to_have_text(["secret"])
