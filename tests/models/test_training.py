"""Evaluations and predictions: as jobs, on the Models page, through the API and as commands."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation.background import jobs
from annotation.errors import InputError
from annotation.models import Case, Correction, Gold, Item, Job
from annotation.training import catalogue, doubts, evaluating, gold, learners, runs
from frontend.model_results import against_baseline
from learning import errors
from tests.support import assisted, factories
from tests.support.api_client import Api
from tests.support.assisted import label_of, run_waiting

QUICK = {"views": "polarity", "folds": 3}


def evaluated(project, **settings):
    runs.start(project=project, kind="evaluate", model="", settings=QUICK | settings)
    return run_waiting(project, "evaluate")


def test_the_page_scores_a_model_and_sends_doubted_gold_on(project, lead, annotator):
    items = assisted.add_gold(project, 60)
    Gold.objects.filter(pk=items[1].pk).update(value={"label": "-1"}, label="-1")
    Item.objects.filter(pk=items[0].pk).update(excluded=True)
    for member in (annotator, factories.make_member(project, "second")):
        held = [item for document in factories.exchange(member).documents for item in document["items"]]
        factories.exchange(member, *(factories.change(item["id"], label_of(item["text"])) for item in held))
    client = factories.client_of(lead)
    address = client.post(f"/p/{project.slug}/models/", {"model": "linear", "curve": "on", "doubts": "on", **QUICK}).url
    assert "No worker is running" in client.get(address).text
    job = run_waiting(project, "evaluate")
    [model, *_], [baseline], people = (job.result[part] for part in ("figures", "baseline", "agreement"))
    assert (model["measure"], model["view"], model["n"]) == ("weighted_f1", "polarity", 59)
    assert model["value"] > 0.95 > 0.5 > baseline["value"]
    assert {row["measure"]: (row["value"], row["n"]) for row in people}["alpha"] == (1, 10)
    page = client.get(address).text
    assert all(part in page for part in ("Confusion matrix", "Learning curve", items[1].text))
    assert "above the trivial baseline in 1 of 1 view." in page and "does no better" not in page
    job.result["baseline"][0]["value"] = model["value"]
    assert against_baseline(job.result) == {"views": 1, "ahead": 0, "behind": ["Polarity"]}
    rows = list(csv.DictReader(io.StringIO(client.get(f"{address}?format=csv").text)))
    assert [row["of"] for row in rows if row["measure"] == "alpha"] == ["model", "annotators"]
    assert "100.0\\%" in client.get(f"{address}?format=latex").text

    assert [(one["item"], one["gold"], one["predicted"]) for one in doubts.doubts_of(job)] == [
        (items[1].pk, "-1", "+1")
    ]
    client.post(f"{address}send/", {"item": [items[1].pk, items[2].pk, "x"]})
    assert list(Case.objects.filter(sent=True).values_list("pk", "state")) == [(items[1].pk, "review")]
    Gold.objects.filter(pk=items[1].pk).update(value={"label": "+1"}, label="+1")
    assert doubts.doubts_of(job) == []


def test_corrected_text_is_read_only_when_asked_for(project, lead):
    items = assisted.add_gold(project)
    Correction.objects.bulk_create(
        Correction(item=item, member=lead, text=item.text, updated_at=timezone.now()) for item in items
    )
    Item.objects.update(text="Unreadable")
    scores = [evaluated(project, text=text).result["figures"][0]["value"] for text in ("original", "corrected")]
    assert scores[0] < 0.6 < 0.95 < scores[1]


def test_cancelling_stops_a_waiting_job_and_a_running_one(project, monkeypatch):
    assisted.add_gold(project)
    waiting = runs.start(project=project, kind="evaluate", model="", settings={})
    runs.cancel(job=waiting)
    assert not jobs.run(waiting.pk)

    read, reports = gold.training_set, []
    monkeypatch.setattr(runs, "REPORT_SECONDS", 0)
    monkeypatch.setattr(
        gold, "training_set", lambda project: jobs.cancel(job=Job.objects.latest("pk")) or read(project)
    )
    monkeypatch.setattr(evaluating, "_agreement", lambda *arguments: reports.append(arguments))
    job = evaluated(project)
    assert (job.state, job.result, job.error, reports) == ("cancelled", None, "", [])
    with pytest.raises(InputError, match="Only training"):
        jobs.cancel(job=jobs.create(project=project, kind="import"))


def test_a_worker_trains_one_model_at_a_time_and_goes_on_with_other_jobs(project):
    other = factories.make_project("Other")
    other.jobs.create(kind="predict", state="running", worker="busy", alive_at=timezone.now())
    job = runs.start(project=project, kind="evaluate", model="", settings={})
    assert not jobs.run(job.pk, worker="busy")
    assert jobs.run(jobs.enqueue(project=project, kind="queue").pk, worker="busy")
    assert jobs.run(job.pk, worker="free")
    assert "no gold to train on" in Job.objects.get(pk=job.pk).error


def test_a_missing_extra_says_what_to_install(project, lead, monkeypatch):
    monkeypatch.setitem(errors.MODULES_OF_EXTRA, "torch", ("not_installed_here",))
    client, address = factories.client_of(lead), f"/p/{project.slug}/models/"
    assert ".[torch]" in client.get(address, {"model": "transformer"}).text
    assert ".[torch]" in client.post(address, {"model": "transformer"}).text
    assert not runs.runs_of(project).exists()


def test_a_web_user_names_no_path_on_the_server(project, tmp_path, monkeypatch):
    monkeypatch.setattr(errors, "has_extra", lambda extra: True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "some" / "folder").mkdir(parents=True)
    for name in (str(tmp_path), "some/folder", "../folder", "some", "~/folder"):
        with pytest.raises(InputError, match="as on Hugging Face"):
            runs.start(project=project, kind="evaluate", model="transformer", settings={"encoder": name})
    with pytest.raises(InputError, match="Upload the file"):
        runs.start(project=project, kind="evaluate", model="boe", settings={"vectors": str(tmp_path)})
    with pytest.raises(InputError, match='no setting "epochs"'):
        catalogue.recipe_for(project.scheme, "linear", {"epochs": 2})

    upload = SimpleUploadedFile("mine.bin", b"words")
    job = runs.start(project=project, kind="evaluate", model="boe", settings={"vectors": upload})
    assert runs.recipe_of(job).shown == {"vectors": "vectors.bin"}
    assert (runs.files_of(job) / "given" / "vectors.bin").read_bytes() == b"words"
    runs.cancel(job=job)
    assert not list(learners.folder_of(project).rglob("*.bin"))


def test_the_api_predicts_on_items_without_gold(project, lead):
    assisted.add_gold(project)
    fresh = factories.add_texts(project, assisted.comments(6, seed=2))
    client, api = Api(lead).client, f"/api/v1/projects/{project.slug}"
    assert client.get(f"{api}/models").json()[0]["name"] == "linear"
    assert client.post(f"{api}/predictions", {"format": "votes"}).status_code == 400
    started = client.post(f"{api}/predictions", {"model": "mnb", "lower": "false"})
    assert started.status_code == 202, started.text
    job = run_waiting(project, "predict")
    assert runs.recipe_of(job).settings == {"lower": False}
    lines = map(json.loads, client.get(f"{api}/model-runs/{job.pk}/file").getvalue().splitlines())
    found = [(line["id"], line["answers"][0]) for line in lines if "text" in line]
    assert [(key, one["annotator"], one["model"], one["label"]) for key, one in found] == [
        (item.key, "mnb", True, label_of(item.text)) for item in fresh
    ]
    assert "predictions-mnb.jsonl" in factories.client_of(lead).get(f"/p/{project.slug}/models/predictions/").text
    assert client.delete(f"{api}/model-runs/{job.pk}").status_code == 204
    assert not runs.files_of(job).exists()

    group = project.groups.create(name="Helped")
    changed = client.patch(f"{api}/suggestions", {"groups": [group.pk]}, content_type="application/json").json()
    assert changed == {"groups": [group.pk], "uncertain_first": [], "model": "", "unassisted_percent": 20}


def test_the_commands_evaluate_and_predict(samsvar, tmp_path):
    texts = assisted.comments(44)
    rows = "".join(f"{text}\t{label_of(text) if number < 40 else ''}\n" for number, text in enumerate(texts))
    (tmp_path / "gold.tsv").write_text("text\tlabel\n" + rows)
    samsvar("import", "films", "gold.tsv", "--scheme", "senticomments")
    result = json.loads(samsvar("evaluate", "films", "--model", "lr", "--language", "en", "--format", "json").stdout)
    by_view = {row["view"]: row for row in reversed(result["figures"])}
    assert by_view["polarity"]["value"] > 0.95
    assert by_view["sarcasm"]["value"] is None
    assert "nothing to learn" in by_view["sarcasm"]["reason"]
    samsvar("predict", "films", "--output", "predicted.csv")
    predicted = csv.DictReader(io.StringIO((tmp_path / "predicted.csv").read_text()))
    assert [(row["text"], row["label"].lstrip("'")) for row in predicted] == [
        (text, label_of(text)) for text in texts[40:]
    ]


def test_the_command_lists_the_doubted_gold(samsvar, tmp_path):
    rows = "".join(f'{number},"{text}",{label_of(text)}\n' for number, text in enumerate(assisted.comments(60)))
    (tmp_path / "gold.csv").write_text(f'id,text,label\n{rows}slip,"The film was\nsuperb",-1\n')
    samsvar("import", "films", "gold.csv", "--scheme", "senticomments")
    printed = samsvar("evaluate", "films", "--folds", "3", "--doubts").stdout
    assert printed.splitlines()[-1].split() == ["slip", "-1", "+1", "The", "film", "was", "superb"]
