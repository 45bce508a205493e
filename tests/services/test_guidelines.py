import pytest
from django.template.loader import render_to_string

from annotation.errors import InputError
from annotation.people import team
from annotation.planning import guidelines
from tests.support.factories import client_of, make_member, make_project

PAGE = "/p/films/guidelines/"


def test_a_baseline_group_reads_only_the_descriptions(project, annotator):
    guidelines.publish_guidelines(project=project, markdown="The secret rule", summary="secret summary")
    group = team.create_group(project=project, name="CG", full_guidelines=False)
    baseline = make_member(project, "baseline", group=group)
    for path in ["", "2/", "2/changes/"]:
        assert "secret rule" in client_of(annotator).get(PAGE + path).text
        assert "secret" not in client_of(baseline).get(PAGE + path).text
    panel = render_to_string("frontend/guidelines/body.html", guidelines.reading_for(baseline))
    assert "Wholly or mainly positive." in panel
    assert "secret" not in panel


def test_an_opinion_scheme_describes_its_roles(db):
    lead = make_project(scheme="norec-fine").members.get()
    assert "What is evaluated." in client_of(lead).get(PAGE).text


def test_markdown_stays_inert_and_loads_nothing():
    html = guidelines.render_markdown(
        "# Title\n<script>x</script> <b onclick=x>\n\n[a](javascript:x) ![chart](https://example.invalid/a.png)\n\n"
        "| a |\n|--:|\n| -1 |"
    )
    for active in ["<script", "<b ", "<img", 'href="javascript', "style=", "<h1"]:
        assert active not in html
    assert 'href="https://example.invalid/a.png"' in html
    assert "-1</td>" in html


def test_two_leads_editing_at_once_lose_nothing(project, lead):
    first, second = client_of(lead), client_of(make_member(project, "second", is_lead=True))
    first.post(PAGE + "edit/", {"markdown": "First rule", "base_version": 1})
    conflict = second.post(PAGE + "edit/", {"markdown": "Second rule", "base_version": 1})
    assert "First rule" in conflict.text
    assert "Second rule</textarea>" in conflict.text
    assert 'name="base_version" value="2"' in conflict.text
    assert project.guidelines.count() == 2
    second.post(PAGE + "edit/", {"markdown": "First rule\r\nSecond rule", "base_version": 2})
    diff = second.get(PAGE + "3/changes/").context["diff"]
    assert [(line.kind, line.text) for line in diff] == [("same", "First rule"), ("added", "Second rule")]


def test_an_unchanged_empty_or_huge_text_makes_no_version(project):
    starter = project.guidelines.get()
    assert guidelines.publish_guidelines(project=project, markdown=starter.markdown.replace("\n", "\r\n")) == starter
    for markdown in [" \n", "x" * 100_001]:
        with pytest.raises(InputError, match="100,000"):
            guidelines.publish_guidelines(project=project, markdown=markdown)
