import pytest

from annotation.adjudication import cases
from annotation.background import jobs
from annotation.errors import InputError
from annotation.models import Claim, Demand, Flag, Job
from annotation.transfer import clearing, staging, taking_back
from tests.services import test_transfer
from tests.services.test_transfer import TABLE, exported, rows
from tests.support import factories

bring = test_transfer.bring


def take_back(project):
    source = project.imports.exclude(published_at=None).latest("pk")
    job = taking_back.start(source=source)
    jobs.run(job.pk)
    return Job.objects.get(pk=job.pk)


def queue_state():
    return sorted(Claim.objects.values_list("document__key", "member__name", "state")), sorted(
        Demand.objects.values_list("document__key", "taken")
    )


def test_the_project_is_as_it_was_before_each_import(bring, project, annotator, monkeypatch):
    monkeypatch.setattr(staging, "BATCH_ROWS", 2)
    monkeypatch.setattr(clearing, "BATCH_ROWS", 2)
    states = []
    for table in [TABLE, "id,text,ana,cy\n3,Good,+1,+1\n4,New,-1,-1\n"]:
        states.append((rows(), queue_state(), exported(project, "jsonl")))
        assert not bring(table).error
    cases.catch_up(project)
    for state in reversed(states):
        assert not take_back(project).error
        cases.catch_up(project)
        assert (rows(), queue_state(), exported(project, "jsonl")) == state
    assert bring(TABLE).result["items"] == 3


def test_texts_that_were_only_handed_out_go_too(bring, project, annotator):
    bring(TABLE)
    factories.exchange(annotator)
    assert annotator.claims.exists() and not take_back(project).error and not Claim.objects.exists()


def test_a_member_who_has_a_login_by_now_stays(bring, project):
    bring(TABLE)
    project.members.filter(name="ana").update(account=factories.make_account("ana"))
    take_back(project)
    assert [member.name for member in project.members.all()] == ["lead", "ana"]


@pytest.mark.parametrize("work", ["draft", "flag", "import"])
def test_work_that_comes_before_the_job_runs_is_never_lost(bring, project, annotator, work):
    bring(TABLE)
    source, item = project.imports.get(), project.items.get(key="3")
    job = taking_back.start(source=source)
    if work == "draft":
        factories.exchange(annotator)
        factories.exchange(annotator, factories.change(item.pk, "+1", state="draft"))
    elif work == "flag":
        Flag.objects.create(item=item, member=annotator, reason="spam", created_at=source.created_at)
    else:
        bring("id,cy\n3,+1\n")
    before = rows(), queue_state()
    jobs.run(job.pk)
    assert "work would be lost" in Job.objects.get(pk=job.pk).error and (rows(), queue_state()) == before
    with pytest.raises(InputError):
        taking_back.start(source=source)
