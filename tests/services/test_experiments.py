"""The guided ACE experiment, and a guideline version for a group."""

from dataclasses import replace
from datetime import timedelta
from random import Random

import krippendorff
import pytest
from django.utils import timezone

from annotation.analysis.report.types import FigureIndex
from annotation.background import jobs
from annotation.errors import InputError
from annotation.figures import progress, reports
from annotation.models import Answer, Experiment, Job
from annotation.people import invitations, team
from annotation.planning import experiments
from annotation.planning.experiments import Arm, Design
from annotation.planning.guidelines import publish_guidelines
from tests.support.factories import add_texts, change, client_of, exchange, make_account, make_member, make_project


def make_cast(project, people=5, texts=60):
    add_texts(project, [f"text {number}" for number in range(texts)])
    return [make_member(project, f"p{number}") for number in range(people)]


def design_for(people, /, **changes):
    design = Design("Trial run", 40, [Arm("Bare", 0), Arm("Guided", 1)], {one.pk: None for one in people}, seed=1)
    return replace(design, **changes)


def test_all_label_the_sample_and_the_result_is_of_the_sample_alone(project, lead):
    people = make_cast(project)
    met = {document["items"][0]["text"] for document in exchange(people[0]).documents}
    planned = experiments.plan(project, design_for(people))
    started = experiments.start(lead=lead, design=design_for(people))
    random, polarity = Random(0), {"Bare": [], "Guided": []}
    for arm, members in planned.groups:
        assert len(members) in (2, 3)
        for member in started.project.members.filter(name__in=[one.name for one in members]):
            assert member.group.name == arm.name
            given = {}
            while items := [document["items"][0] for document in exchange(member).documents]:
                for item in items:
                    slips = random.random() < (0.03 if arm.version else 0.3)
                    given[item["text"]] = (int(item["text"][5:]) + slips) % 2
                exchange(member, *(change(item["id"], ["-1", "+1"][given[item["text"]]]) for item in items))
            assert len(given) == 40
            assert not given.keys() & met
            polarity[arm.name].append([given[text] for text in sorted(given)])
            assert set(member.answers.values_list("guideline_version", flat=True)) == {arm.version or None}
            member.answers.update(active_ms=12_000 if arm.version else 10_000)

    assert progress.count_progress(started.project)["completion"] == {"wanted": 200, "done": 200}
    assert not project.groups.exists()
    assert not Answer.objects.filter(item__project=project).exists()
    figures = FigureIndex(reports.compute_report(started.project))
    difference = figures.get("dA", "polarity", ["Guided", "Bare"])["difference"]
    alphas = {name: krippendorff.alpha(rows, level_of_measurement="nominal") for name, rows in polarity.items()}
    assert difference["value"] == pytest.approx(alphas["Guided"] - alphas["Bare"])
    assert 0 < difference["low"] < difference["value"] < difference["high"]

    client, address = client_of(lead), f"/p/films/team/experiments/{started.pk}/"
    client.get(address)
    for job in Job.objects.filter(state="queued"):
        jobs.run(job.pk)
    page = client.get(address).text
    assert all(part in page for part in (f"{difference['value']:.3f}", "300.0", "360.0", ">pays off<"))
    assert "provisional" not in page


def test_a_sample_of_any_size_is_the_end_of_the_shuffled_order(project, lead):
    people = make_cast(project, texts=1_500)
    last_first = list(project.documents.order_by("-shuffle"))
    for size in (1, 2, 10, 49, 200, 1_500):
        assert experiments.plan(project, design_for(people, documents=size)).documents == last_first[:size]


def test_the_splits_are_those_of_the_projects_published_documents(project):
    for split in ["train", "", "dev", "train", "staged"]:
        [item] = add_texts(project, ["A text"])
        project.documents.filter(pk=item.document_id).update(split=split)
    project.imports.filter(pk=item.source_id).update(published_at=None)
    assert experiments.splits_of(project) == ["dev", "train"]
    assert experiments.splits_of(make_project("Other")) == []


def test_opinions_are_compared_by_their_tokens(db):
    project = make_project(scheme="norec-fine")
    design = design_for(make_cast(project, 4, texts=8), documents=8)
    own = experiments.start(lead=project.members.get(is_lead=True), design=design).project
    attributes = {"polarity": "positive", "intensity": "standard", "type": "evaluative"}
    odd_one = own.baseline.members.first()
    for member in own.members.filter(is_annotator=True):
        for place, document in enumerate(exchange(member).documents):
            span = [5, 6] if member == odd_one and place % 2 else [0, 4]
            value = {"opinions": [{"spans": {"expression": [span]}, "attributes": attributes}]}
            exchange(member, change(document["items"][0]["id"], value=value))
    gain = FigureIndex(reports.compute_report(own)).get("dA", "expression", ["Guided", "Bare"])
    assert gain["alphas"][0] == 1
    assert gain["difference"]["value"] == pytest.approx(1 - gain["alphas"][1])
    assert gain["difference"]["low"] > 0
    assert gain["difference"]["n"] == 8


def test_someone_who_joins_later_labels_the_whole_sample_too(project, lead, django_capture_on_commit_callbacks):
    own = experiments.start(lead=lead, design=design_for(make_cast(project, 4))).project
    invitation = own.invitations.create(token_hash="x", group=own.baseline, expires_at=timezone.now() + timedelta(1))
    with django_capture_on_commit_callbacks(execute=True):
        invitations.accept(invitation=invitation, account=make_account("late"))
    assert progress.count_progress(own)["completion"]["wanted"] == 5 * 40


def test_two_versions_each_reach_only_their_group(project, lead):
    people = make_cast(project, 4)
    publish_guidelines(project=project, markdown="Second thoughts")
    publish_guidelines(project=project, markdown="Third thoughts")
    started = experiments.start(lead=lead, design=design_for(people, arms=[Arm("Old", 2), Arm("New", 3)]))
    old = started.project.members.filter(group__name="Old").first()
    client, root = client_of(old), f"/p/{started.project.slug}"
    for page in ("guidelines/", "guidelines/2/changes/", "annotate/panel/"):
        text = client.get(f"{root}/{page}").text
        assert "Second thoughts" in text
        assert "Third" not in text
        assert "replaced" not in text
    assert [client.get(f"{root}/guidelines/{version}/").status_code for version in (1, 3)] == [404, 404]
    reply = exchange(old)
    assert reply.guideline_version == client.get(f"{root}/annotate/panel/").json()["version"] == 2
    exchange(old, change(reply.documents[0]["items"][0]["id"], "+1", guideline_version=3))
    assert old.answers.get().guideline_version == 2
    assert not any("has seen" in warning for warning in experiments.warnings_for(started))
    with pytest.raises(InputError, match="no version 9"):
        team.update_group(group=old.group, guideline_version=9)


def test_it_warns_of_guidelines_that_were_seen_or_can_be(project, lead):
    people = make_cast(project, 4)
    design = design_for(people, people={one.pk: place // 2 for place, one in enumerate(people)})
    for reader in (people[0], people[2]):
        client_of(reader).get("/p/films/guidelines/")
    seen, within_reach = experiments.plan(project, design).warnings
    assert seen.startswith("p0 has seen version 1")
    assert ": p1." in within_reach
    team.update_member(member=people[1], group=team.create_group(project=project, name="B", full_guidelines=False))
    started = experiments.start(lead=lead, design=design)
    assert experiments.warnings_for(started) == [seen]
    team.update_member(member=people[1], group=None)
    client_of(people[1]).get("/p/films/annotate/panel/")
    assert experiments.warnings_for(started) == [seen, within_reach]


def test_a_design_that_cannot_work_is_refused(project, lead):
    people = make_cast(project)
    experiments.start(lead=lead, design=design_for(people, name="First"))
    for changes, cause in [
        ({"name": "First"}, "already"),
        ({}, "Only 20 documents"),
        ({"people": {one.pk: None for one in people[:3]}}, "two people in each group"),
        ({"arms": [Arm("A", 0), Arm("A", 1)]}, "each differently"),
        ({"arms": [Arm("A", 0), Arm("B", 2)]}, "does not exist"),
    ]:
        with pytest.raises(InputError, match=cause):
            experiments.start(lead=lead, design=design_for(people, **changes))
    assert Experiment.objects.count() == 1


@pytest.mark.browser
def test_setting_one_up_in_the_browser(open_page):
    project = make_project()
    make_cast(project, texts=12)
    page = open_page(project.members.get(is_lead=True))
    page.goto("/p/films/team/")
    page.get_by_role("link", name="Experiments").click()
    page.get_by_role("link", name="Set up an experiment").click()
    page.get_by_label("Name of the experiment").fill("Pilot")
    page.get_by_label("p0").select_option("Group 2")
    page.get_by_label("p4").select_option("Takes no part")
    page.get_by_role("button", name="Review").click()
    assert "Only 12 documents" in page.get_by_role("alert").inner_text()
    page.get_by_label("Documents in the sample").fill("10")
    page.get_by_role("button", name="Review").click()
    page.get_by_role("button", name="Change").click()
    page.get_by_role("button", name="Review").click()
    reviewed = page.get_by_role("row", name="With guidelines").get_by_role("cell").last.inner_text()
    page.get_by_role("button", name="Start the experiment").click()
    page.get_by_text("Placed at random: 3.").wait_for()

    started = Experiment.objects.get()
    assert started.unseen_texts
    guided = started.project.members.filter(group__name="With guidelines")
    assert reviewed == ", ".join(guided.values_list("name", flat=True))
    assert reviewed.startswith("p0")
    assert started.project.items.count() == 10
