"""Each part of the API, used as a script would. The client checks every answer against the description."""

import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.figures import reports
from annotation.models import Answer, Job, Project
from annotation.people import invitations
from tests.support.api_client import Api, run_jobs
from tests.support.factories import add_texts, change, exchange, make_account, make_member, make_project

TABLE = "id,text,Ana,Bo\n1,Lovely,+1,+1\n2,Awful,-1,-1\n3,Good in parts,+1,+M\n4,Dull,-1,-1\n"


def upload(api, content=TABLE):
    return api.call("post", "imports", 201, data={"files": [SimpleUploadedFile("labels.csv", content.encode())]})


def imported(api, content=TABLE, **options):
    source = upload(api, content)
    job = api.post(f"imports/{source['id']}/start", 202, **options)
    run_jobs()
    return api.get(f"jobs/{job['id']}")


def visit(item, value, **fields):
    return {"key": uuid.uuid4().hex, "item": item, "state": "submitted", "value": value, "ms": 900} | fields


def items_of(exchanged):
    return [item for document in exchanged["documents"] for item in document["items"]]


@pytest.fixture
def api(lead):
    return Api(lead)


def test_projects_are_made_listed_and_changed(api, annotator):
    made = api.post("/projects", 201, name="Nye filmer", preset="sentiment", language="nb")
    assert (made["slug"], made["roles"]) == ("nye-filmer", ["lead"])
    assert [one["slug"] for one in api.every("/projects", limit=1)] == ["films", "nye-filmer"]
    assert "preset" in api.post("/projects", 400, name="Mine", preset="pyproject.toml")["fields"]
    assert "not valid TOML" in api.post("/projects", 400, name="Mine", scheme="pyproject.toml")["detail"]
    Api(annotator).post("/projects", 403, name="Mine", preset="sentiment")
    changed = api.patch("settings", overlap=3)
    assert (changed["overlap"], changed["name"], len(changed["warnings"])) == (3, "Films", 1)
    assert Api(annotator).get("/projects/films")["roles"] == ["annotator"]
    assert Api(annotator).get("scheme")["source"] is None


def test_a_label_is_renamed_only_with_a_mapping(db):
    source = 'name = "own"\n[[labels]]\nname = "good"\n[[labels]]\nname = "bad"\n'
    slug = Api(make_project().members.get()).post("/projects", 201, name="Own", scheme=source)["slug"]
    api = Api(Project.objects.get(slug=slug).members.get())
    imported(api, "id,text,Ana\n1,Lovely,good\n")
    new = {"source": api.get("scheme")["source"].replace("good", "fine"), "base_version": 1}
    assert "good" in api.post("scheme/changes", 400, **new)["detail"]
    assert api.post("scheme/changes", **new, mapping={"label": {"good": "fine"}})["result"] == {"version": 2}
    assert api.get("items")["results"][0]["answers"][0]["value"] == {"label": "fine"}
    assert [one["answers"] for one in api.every("scheme/changes")] == [1]


def test_the_team(api, lead, annotator):
    group = api.post("groups", 201, name="Plain", full_guidelines=False, is_baseline=True)
    assert (group["is_baseline"], group["full_guidelines"]) == (True, False)
    assert api.patch(f"groups/{group['id']}", speed=80)["is_baseline"]
    api.post("groups", 400, name="Half made", guideline_version=9)
    assert [one["speed"] for one in api.every("groups")] == [80]
    member = api.patch(f"members/{annotator.pk}", roles=["adjudicator"], group=group["id"], quota=5)
    assert (member["roles"], member["group"], member["quota"]) == (["adjudicator"], group["id"], 5)
    assert api.patch(f"members/{annotator.pk}", cleared=True) == member | {"cleared": True}
    assert "needs a lead" in api.patch(f"members/{lead.pk}", 400, roles=[])["detail"]
    api.delete(f"members/{annotator.pk}")
    assert api.get(f"members/{annotator.pk}")["removed_at"]
    assert not api.post(f"members/{annotator.pk}/restore")["removed_at"]
    used, spare = api.post("invitations", 201, names=["Cy", "Di"], group=group["id"])["links"]
    invitation = invitations.find_invitation(used["url"].split("/")[-2])
    assert invitations.accept(invitation=invitation, account=make_account("cy")).group_id == group["id"]
    [pending] = api.every("invitations")
    api.delete(f"invitations/{pending['id']}")
    assert api.client.get(spare["url"]).status_code == 410
    assert api.post(f"members/{lead.project.members.create(name='Ana').pk}/invitation", 201)["name"] == "Ana"
    api.delete(f"groups/{group['id']}")
    assert [one["group"] for one in api.every("members")] == [None] * 4


def test_ids_of_another_project_reach_nothing(api, annotator):
    other = make_project("Other")
    theirs = Api(other.members.get())
    source, job = upload(theirs)["id"], imported(theirs)["id"]
    group, item, member = other.groups.create(name="Theirs").pk, other.items.first().pk, other.members.first().pk
    for address in [f"imports/{source}", f"jobs/{job}", f"items/{item}", f"members/{member}", f"discussions/{item}"]:
        api.get(address, 404)
    api.delete(f"groups/{group}", 404)
    api.patch(f"members/{annotator.pk}", 400, group=group)
    for action in ["exclude", "send", "reveal"]:
        assert api.post("items/actions", action=action, items=[item]) == {"count": 0}


def test_guidelines_are_versioned_and_kept_from_the_baseline(api, project):
    assert api.post("guidelines", 201, markdown="# Be brief", base_version=1)["version"] == 2
    api.post("guidelines", 409, markdown="# Be long", base_version=1)
    reader = make_member(project, "reader")
    assert Api(reader).get("guidelines/2")["markdown"] == "# Be brief"
    assert project.members.get(pk=reader.pk).guideline_read == 2
    plain = Api(make_member(project, "plain", group=project.groups.create(name="Plain", full_guidelines=False)))
    assert plain.get("guidelines")["results"] == []
    plain.get("guidelines/2", 404)


def test_an_import_is_previewed_tried_started_and_taken_back(api, project):
    at = f"imports/{upload(api)['id']}"
    assert api.post(f"{at}/preview")["tables"][0]["columns"] == ["id", "text", "answers:Ana", "answers:Bo"]
    assert api.post(f"{at}/dry-run")["summary"]["answers"] == 8
    assert api.post(f"{at}/dry-run", columns=["id", "text", "answers:Ana", "-"])["summary"]["answers"] == 4
    assert (api.get(at)["state"], project.items.count()) == ("uploaded", 0)
    job = api.post(f"{at}/start", 202)
    assert api.get(f"jobs/{job['id']}")["no_worker"]
    assert "running" in api.post(f"{at}/start", 409)["detail"]
    run_jobs()
    assert (api.get(at)["state"], api.get(f"jobs/{job['id']}")["result"]["items"]) == ("imported", 4)
    api.post(f"{at}/take-back", 202)
    run_jobs()
    assert (api.get(at)["state"], project.items.count()) == ("taken-back", 0)
    assert "maybe" in imported(api, "id,text,label\n1,Lovely,maybe\n")["error"]
    _, failed = api.every("imports")
    assert failed["state"] == "failed"
    assert [one["id"] for one in api.every("jobs", state="failed")] == [failed["job"]]
    api.delete(f"imports/{failed['id']}")
    imported(api, "id,text,label\n1,Lovely,+1\n", model="Robot")
    assert project.members.get(name="Robot").kind == "model"
    files = [SimpleUploadedFile("t.csv", b"id,text,Ana,Bo\n1,Lovely,yes,no\n2,Dull,no,no\n")]
    made = api.call("post", "/projects-from-tables", 201, data={"files": files, "name": "Own"})
    labels = api.get(f"/projects/{made['project']}/scheme")["definition"]["labels"]
    assert {label["name"] for label in labels} == {"yes", "no"}


def test_items_are_filtered_as_in_the_browser_and_exported(api, project):
    imported(api)

    def keys(**filters):
        return [item["key"] for item in api.every("items", **filters)]

    assert keys(limit=1, annotators="") == keys(until=timezone.now().date().isoformat()) == ["1", "2", "3", "4"]
    assert keys(disagree="1") == keys(q="parts") == keys(annotators=["Bo"], label="+M") == ["3"]
    assert "Ana" in api.get("items", 400, annotators="Anna")["detail"]
    assert "disagrees" in api.get("items", 400, disagrees=True)["fields"]
    dull = project.items.get(key="4").pk
    assert api.post("items/actions", action="exclude", items=[dull], reason="Spam") == {"count": 1}
    assert api.get(f"items/{dull}")["excluded"]
    assert api.post("items/send?disagree=true") == {"count": 1}
    assert keys(state="sent") == ["3"]
    assert api.client.get("/api/v1/projects/films/export", headers={"Accept": "text/csv"}).streaming
    assert len(api.get("export").splitlines()) == 4
    assert "Ana" in api.get("export", 400, annotator="Nobody")["detail"]


def test_an_export_that_would_lose_something_says_so_first(db):
    project = make_project(scheme="entities")
    [item], member = add_texts(project, ["Ana Lund sang"]), make_member(project, "ana")
    exchange(member)
    opinions = project.scheme.opinions
    attributes = {one.name: one.values[0].name for one in opinions.attributes}
    nested = [{"spans": {opinions.anchor.name: [[0, end]]}, "attributes": attributes} for end in (3, 8)]
    assert exchange(member, change(item.pk, value={"opinions": nested, "note": "Hm"})).receipts[0]["outcome"] == "saved"
    api = Api(project.members.get(is_lead=True))
    assert "anyway=true" in api.get("export", 409, format="conll", annotator="ana")["detail"]
    assert api.get("export", format="conll", annotator="ana", anyway=True)


def test_answers_are_saved_once_and_never_over_a_newer_one(project, annotator):
    add_texts(project, [f"Text {number}" for number in range(25)])
    api = Api(annotator)
    held = api.post("next")
    assert api.post("next", have=held["held"])["documents"] == []
    item = items_of(held)[0]["id"]
    first = visit(item, {"label": "+1"}, correction="Better text")

    def outcomes(*changes):
        return [receipt["outcome"] for receipt in api.post("answers", changes=changes)["receipts"]]

    assert outcomes(first, first) == ["saved", "saved"]
    assert Answer.objects.get().revisions.count() == 1
    assert outcomes(visit(item, {"label": "-1"}), visit(item, {"label": "?"}, base=first["key"])) == [
        "conflict",
        "refused",
    ]
    assert outcomes(visit(item, {"label": "-M"}, base=api.get(f"answers/{item}")["answer"]["head"])) == ["saved"]
    untimed = {name: part for name, part in first.items() if name != "ms"}
    assert list(api.post("answers", 400, changes=[first, untimed])["fields"]) == ["changes.1.ms"]
    while items := items_of(api.post("next")):
        outcomes(*(visit(one["id"], {"label": "+1"}) for one in items))
    listed = [one["id"] for one in api.every("answers")]
    assert len(listed) == len(set(listed)) == 25
    assert api.get("standing") == {"progress": {"submitted": 25, "deferred": 0}, "if_no_work": "finished"}
    lead = Api(project.members.get(is_lead=True))
    assert [one["outcome"] for one in lead.every(f"items/{item}/revisions")] == ["saved", "conflict", "saved"]
    [correction] = lead.get(f"items/{item}")["corrections"]
    lead.post(f"corrections/{correction['id']}/verdict", 204, verdict="chosen")
    assert lead.get(f"items/{item}")["corrections"][0]["verdict"] == "chosen"


def test_spans_are_in_code_points(db):
    project = make_project(scheme="norec-fine")
    [item], api = add_texts(project, ["😀😀 så fin"]), Api(make_member(project, "ana"))
    api.post("next")
    opinions = project.scheme.opinions
    attributes = {one.name: one.values[0].name for one in opinions.attributes}
    good, too_long = (
        {"opinions": [{"spans": {opinions.anchor.name: [[6, end]]}, "attributes": attributes}]} for end in (9, 11)
    )
    receipts = api.post("answers", changes=[visit(item.pk, too_long), visit(item.pk, good)])["receipts"]
    assert [receipt["outcome"] for receipt in receipts] == ["refused", "saved"]
    assert api.get(f"answers/{item.pk}")["answer"]["value"] == good == Answer.objects.get().value


def test_nobody_sees_an_answer_to_what_they_may_yet_annotate(api, project, lead, annotator):
    [item] = add_texts(project, ["Lovely"])
    exchange(annotator)
    exchange(
        annotator, change(item.pk, value={"label": "+1", "note": "SECRET"}, flag={"reason": "spam", "note": "SECRET"})
    )
    api.post(f"discussions/{item.pk}", 204, text="SECRET")
    api.patch(f"members/{lead.pk}", roles=["lead", "annotator", "adjudicator"])
    lead.exposures.all().delete()
    peer = Api(make_member(project, "peer"))
    seen = [peer.post("next"), peer.get("answers"), peer.get(f"answers/{item.pk}", 404), peer.get("discussions")]
    seen += [peer.get(f"discussions/{item.pk}", 404, reveal=True), api.get("items"), api.get(f"items/{item.pk}")]
    seen += [api.post("adjudication/next"), api.post(f"adjudication/items/{item.pk}/open", 400)]
    seen += [api.get(f"items/{item.pk}/revisions", 409)]
    assert "SECRET" not in str(seen) and "+1" not in str(seen)
    assert api.get(f"items/{item.pk}")["veiled"] and not lead.exposures.exists()
    api.post("items/actions", action="reveal", items=[item.pk])
    assert "SECRET" in str(api.get(f"items/{item.pk}")) and lead.exposures.exists()

    peer.post("answers", changes=[visit(item.pk, {"label": "-1"})])
    assert [one["comments"] for one in peer.every("discussions")] == [1]
    peer.get(f"discussions/{item.pk}", 409)
    thread = peer.get(f"discussions/{item.pk}", reveal=True)
    assert sorted(answer["name"] for answer in thread["answers"]) == ["A", "B"]


def test_gold_comes_from_rulings_and_from_settling(api, project):
    imported(api)
    assert api.patch("gold/settings", automatic=False)["anonymous"]
    judge = Api(make_member(project, "judge", is_annotator=False, is_adjudicator=True))
    assert "filters.lable" in judge.post("adjudication/next", 400, filters={"lable": "+M"})["fields"]
    [case] = judge.post("adjudication/next", filters={"label": "+M"})["items"]
    ruling = visit(case["id"], {"label": "+M"}, state="ruled", seen=case["seen"], example=True)
    assert judge.post("adjudication/rulings", changes=[ruling])["receipts"][0]["outcome"] == "saved"
    assert [entry["by"] for entry in judge.post(f"adjudication/items/{case['id']}/open")["history"]] == ["judge"]
    judge.post("adjudication/release", 204)
    assert "Good in parts" in api.get("gold/examples")["markdown"]
    api.delete(f"gold/examples/{case['id']}")
    for apply, count in [(False, 1), (True, 4)]:
        job = api.post("gold/settle", 202, by="majority", apply=apply)
        run_jobs()
        assert api.get(f"jobs/{job['id']}")["result"]["settled"] == 3
        assert len(api.get("export", gold=True).splitlines()) == count
    origins = [item["gold"]["origin"] for item in api.every("items", state="gold")]
    assert origins == ["majority", "majority", "ruling", "majority"]
    assert api.report("gold")["counts"]["gold"] == 4


def test_reports_are_the_dashboards_and_can_be_frozen(api, project):
    imported(api)
    assert api.report("agreement")["figures"] == reports.compute_report(project)["figures"]
    assert "Ana" not in str(api.get("reports/agreement", pseudonyms=True))
    assert api.report("progress")["effort"]["submitted"] == 8
    assert len(api.report("diagnosis")["annotators"]) == 2
    assert "Ana" in str(api.report("corpus", annotator="Ana"))
    api.post("publications", 202)
    run_jobs()
    draft = api.post("publications")["publication"]
    assert api.post(f"publications/{draft['id']}/freeze", name="Paper")["frozen_by"] == "lead"
    assert [one["name"] for one in api.every("publications")] == ["Paper"]
    assert api.get(f"publications/{draft['id']}/files/methods.txt").decode().strip() == draft["methods"]

    api.post("groups", 201, name="New")
    assert api.get("reports/agreement", 202)["content"]["totals"]["answers"] == 8
    Job.objects.filter(state="queued").update(state="failed", error="Out of memory.", finished_at=timezone.now())
    assert api.get("reports/agreement")["state"] == "failed"
    assert api.report("agreement", retry=True)["totals"]["answers"] == 8


def test_practice_and_experiments(api, project, annotator):
    imported(api, "id,text,label\n1,Lovely,+1\n2,Awful,-1\n")
    assert "with gold" in api.patch("quality", 400, practice_size=5)["detail"]
    assert api.patch("quality", practice_size=2, practice_rounds=1)["pass_mark"] == 70
    own = Api(annotator)
    held = own.post("next")
    assert held["practice"]
    own.post("answers", changes=[visit(item["id"], {"label": "+1"}) for item in items_of(held)])
    marked = own.post("practice/hand-in")
    assert (marked["round"]["earned"], marked["round"]["passed"], marked["feedback"][0]["text"]) == (1, False, "Awful")
    assert api.get(f"quality/rounds/{next(api.every('quality/rounds'))['id']}") == marked
    assert str(annotator.pk) in api.report("quality")

    add_texts(project, ["One", "Two", "Three"])
    people = [make_member(project, name).pk for name in "abcd"]
    groups = [{"name": "Without", "version": 0, "members": people[:1]}, {"name": "With", "version": 1}]
    design = {"name": "Trial", "documents": 3, "groups": groups, "by_lot": people[1:], "seed": 1}
    plan = api.post("experiments/plan", **design)
    assert "a" in plan["groups"]["Without"]
    started = api.post("experiments", 201, **design)
    assert list(api.every("experiments")) == [started]
    assert len(api.get(f"/projects/{started['project']}/items")["results"]) == plan["items"] == 3


def test_lists_take_a_fixed_number_of_queries(api, project):
    def queries():
        counts = {}
        for address in ["/projects", "members", "groups", "invitations", "imports", "items", "jobs", "guidelines"]:
            with CaptureQueriesContext(connection) as made:
                assert api.get(address)["results"]
            counts[address] = len(made)
        return counts

    def grow(number):
        imported(api, f"id,text,A{number},B{number}\n{number}a,Lovely,+1,+1\n{number}b,Awful,-1,+1\n")
        group = api.post("groups", 201, name=f"Group {number}")
        api.post("invitations", 201, group=group["id"])
        api.post("guidelines", 201, markdown=f"Rule {number}")
        make_project(f"Project {number}")

    grow(0)
    few = queries()
    grow(1), grow(2)
    assert queries() == few
