import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.errors import InputError
from annotation.figures import freshness
from annotation.models import Demand
from annotation.people import invitations, team
from annotation.planning import projects
from annotation.planning.staffing import staffing_warnings
from tests.support.factories import add_texts, change, client_of, exchange, make_member, make_project

TEAM = "/p/films/team/"


def shown(response, forms):
    """What a browser would post for untouched row forms."""
    data = {"action": forms}
    for form in response.context["forms"][forms]:
        for field in form:
            value = "" if field.value() is None else field.value()
            data |= {field.html_name: value, field.html_initial_name: value}
    return data


def test_six_imported_annotators_go_into_three_groups_in_one_submit(project, lead):
    members = [project.members.create(name=f"a{number}") for number in range(6)]
    groups = [team.create_group(project=project, name=name) for name in ("IG", "EG", "CG")]
    client, before = client_of(lead), freshness.data_state(project)
    data = shown(client.get(TEAM), "members")
    data |= {f"member-{member.pk}-group": groups[index // 2].pk for index, member in enumerate(members)}
    assert client.post(TEAM, data).status_code == 302
    assert [[m.name for m in group.members.all()] for group in groups] == [["a0", "a1"], ["a2", "a3"], ["a4", "a5"]]
    assert freshness.data_state(project) != before


def test_an_old_page_changes_only_what_its_reader_changed(project, lead, annotator):
    client = client_of(lead)
    data = shown(client.get(TEAM), "members")
    group = team.create_group(project=project, name="CG")
    team.update_member(member=annotator, group=group)
    client.post(TEAM, data | {f"member-{annotator.pk}-is_adjudicator": "on"})
    annotator.refresh_from_db()
    assert (annotator.group, annotator.is_adjudicator) == (group, True)


def test_a_project_keeps_a_lead_who_can_sign_in(project, lead, annotator):
    project.members.create(name="from a file", is_lead=True)
    with pytest.raises(InputError, match="needs a lead"):
        team.update_member(member=lead, is_lead=False)
    with pytest.raises(InputError, match="needs a lead"):
        team.remove_member(member=lead)
    team.update_members(project=project, changes={lead.pk: {"is_lead": False}, annotator.pk: {"is_lead": True}})
    assert project.members.get(is_lead=True, account__isnull=False) == annotator


@pytest.mark.parametrize(
    "stop", [team.remove_member, lambda member: team.update_member(member=member, is_annotator=False)]
)
def test_someone_who_stops_keeps_their_answers_and_frees_the_rest(db, stop):
    project = make_project(overlap=1)
    items = add_texts(project, ["one", "two", "three"])
    leaver, other = make_member(project, "leaver"), make_member(project, "other")
    exchange(leaver)
    exchange(leaver, change(items[0].pk, "+1"))
    assert not exchange(other).held
    stop(member=leaver)
    assert set(exchange(other).held) == {items[1].document_id, items[2].document_id}
    assert leaver.answers.get().label == "+1"


def test_removing_and_restoring(lead, annotator):
    client = client_of(lead)
    client.post(f"{TEAM}members/{annotator.pk}/remove/")
    assert client_of(annotator).get("/p/films/guidelines/").status_code == 404
    client.post(f"{TEAM}members/{annotator.pk}/restore/")
    assert client_of(annotator).get("/p/films/guidelines/").status_code == 200


def test_the_queue_follows_overlap_and_groups(project, annotator, django_capture_on_commit_callbacks):
    add_texts(project, ["one", "two"])
    with django_capture_on_commit_callbacks(execute=True):
        projects.update_project(project=project, overlap=3, overlap_within_groups=True)
    assert not exchange(annotator).held
    assert "none yet" in staffing_warnings(project)[0]
    with django_capture_on_commit_callbacks(execute=True):
        group = team.create_group(project=project, name="EG")
        team.update_member(member=annotator, group=group)
    assert len(exchange(annotator).held) == 2
    assert set(Demand.objects.values_list("pool", "wanted")) == {(group.pk, 3)}
    assert staffing_warnings(project) == ['Too few annotators: the group "EG" has 1, and the overlap needs 3.']


@pytest.mark.parametrize("within_groups", [False, True])
def test_annotators_without_an_account_cannot_finish_the_texts(db, within_groups):
    project = make_project(overlap=2, overlap_within_groups=within_groups)
    group = team.create_group(project=project, name="EG")
    project.members.create(name="from a file", is_annotator=True, group=group)
    make_member(project, "ana", is_annotator=True, group=group)
    add_texts(project, ["one"])
    assert "have an account" in staffing_warnings(project)[0]
    Demand.objects.update(taken=1)  # the file answered it
    assert staffing_warnings(project) == []


def test_groups_are_saved_together_or_not_at_all(project, lead):
    first, second = (team.create_group(project=project, name=name) for name in ("EG", "CG"))
    client = client_of(lead)
    data = shown(client.get(TEAM), "groups") | {f"group-{first.pk}-name": "Experts"}
    for field, bad in [("guideline_version", "99"), ("guideline_version", "x"), ("name", "Experts"), ("name", " ")]:
        assert b"notice-error" in client.post(TEAM, data | {f"group-{second.pk}-{field}": bad}).content
        assert project.groups.first().name == "EG"
    client.post(TEAM, data | {f"group-{second.pk}-full_guidelines": "False"})
    assert list(project.groups.values_list("name", "full_guidelines")) == [("Experts", True), ("CG", False)]


def test_the_first_group_without_guidelines_is_the_baseline(project):
    for name, full_guidelines in [("trained", True), ("control", False), ("crowd", False)]:
        team.create_group(project=project, name=name, full_guidelines=full_guidelines)
    project.refresh_from_db()
    assert project.baseline.name == "control"


def test_a_pilot_is_warned_before_its_groups_get_different_texts(db):
    project = make_project(overlap=2)
    lead = project.members.get()
    for name in ["trained", "control"]:
        group = team.create_group(project=project, name=name, full_guidelines=name == "trained")
        invitations.invite(author=lead, names=[f"{name} 1", f"{name} 2"], roles=["is_annotator"], group=group)
    waiting, split = staffing_warnings(project)
    assert "not joined yet: 4" in waiting and "Count within each group" in split
    projects.update_project(project=project, overlap_within_groups=True)
    assert staffing_warnings(project) == [waiting]
    project.invitations.update(expires_at=timezone.now())
    assert "Too few annotators" in staffing_warnings(project)[0]


def test_a_member_without_a_role_is_told_so(annotator):
    assert "no role" not in client_of(annotator).get("/p/films/guidelines/").text
    team.update_member(member=annotator, is_annotator=False)
    assert "no role" in client_of(annotator).get("/p/films/", follow=True).text


def test_another_projects_rows_are_out_of_reach(project, lead, annotator):
    other = make_project("Other")
    stranger, group = make_member(other, "stranger"), team.create_group(project=other, name="G")
    client = client_of(lead)
    for path in [f"members/{stranger.pk}/remove/", f"members/{stranger.pk}/link/", f"groups/{group.pk}/delete/"]:
        assert client.post(TEAM + path).status_code == 404
    client.post(TEAM, shown(client.get(TEAM), "members") | {f"member-{annotator.pk}-group": group.pk})
    assert not group.members.exists()


def test_a_large_team_costs_no_more_queries_and_can_be_saved(project, lead):
    client, group = client_of(lead), team.create_group(project=project, name="G")
    with CaptureQueriesContext(connection) as small:
        client.get(TEAM)
    for number in range(130):
        project.members.create(name=f"m{number}", group=group)
    with CaptureQueriesContext(connection) as large:
        page = client.get(TEAM)
    assert len(large) <= len(small)
    assert client.post(TEAM, shown(page, "members")).status_code == 302


def test_members_of_an_unfinished_import_are_not_shown(project, lead):
    project.members.create(name="half-imported", source=project.imports.create(name="x"))
    assert b"half-imported" not in client_of(lead).get(TEAM).content
