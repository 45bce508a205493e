from annotation.models import Project
from tests.support.factories import client_of

SETTINGS = {"name": "Films", "overlap": 2, "overlap_percent": 100, "idle_seconds": 120, "claim_minutes": 60}


def test_a_lead_creates_a_project_from_a_preset_only(lead, annotator):
    fields = {"name": "Филмови", "scheme": "norec-fine", "language": "sr-Cyrl"}
    assert client_of(annotator).post("/new/", fields).status_code == 403
    assert b"valid choice" in client_of(lead).post("/new/", fields | {"scheme": "pyproject.toml"}).content
    assert "What to do next" in client_of(lead).post("/new/", fields, follow=True).text
    project = Project.objects.get(slug="филмови")
    assert project.members.get(is_lead=True).account == lead.account
    assert "NoReC_fine" in project.guidelines.get().markdown


def test_people_see_only_their_own_projects(annotator, outsider):
    assert b"Films" in client_of(annotator).get("/").content
    assert b"Films" not in client_of(outsider).get("/").content


def test_settings_are_checked_and_warn_of_too_few_annotators(project, lead, annotator):
    client = client_of(lead)
    for bad in [{"overlap": 0}, {"overlap": 10**6}, {"overlap_percent": 101}, {"idle_seconds": ""}, {"name": " "}]:
        assert b"Nothing was saved" in client.post("/p/films/settings/", SETTINGS | bad).content
    good = SETTINGS | {"name": "Renamed", "overlap": 3, "overlap_percent": 20, "language": "sr-Latn"}
    page = client.post("/p/films/settings/", good, follow=True).text
    assert "20% of the documents get 3 annotators" in page
    assert "the project has 1, and the overlap needs 3" in page
    assert Project.objects.values_list("name", "language").get(slug="films") == ("Renamed", "sr-Latn")
