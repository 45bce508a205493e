"""A project in the middle of its work, with one of everything that has an address."""

import uuid
from functools import cached_property
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation.access import Role
from annotation.adjudication import desk, threads
from annotation.adjudication.rulings import RulingChange
from annotation.annotating import work
from annotation.annotating.answers import Change
from annotation.models import Account, Job
from annotation.people import invitations
from annotation.planning import experiments
from annotation.planning.experiments import Arm, Design
from annotation.planning.guidelines import publish_guidelines
from annotation.planning.projects import get_project
from annotation.transfer import uploads
from benchmarks import scene
from benchmarks.annotators import submission
from benchmarks.corpus import Corpus
from benchmarks.installation import Installation
from benchmarks.timing import seconds
from benchmarks.visitors import Visitor

SLUG = "study"


class Study:
    def __init__(self, installation: Installation, corpus: Corpus, size: int) -> None:
        """Imports the answered texts, and gives the project its team."""
        self.installation, self.corpus, self.size = installation, corpus, size
        self.scheme_file = installation.folder / "scheme.toml"
        self.scheme_file.write_text(corpus.scheme_source, encoding="utf-8")
        self.file = corpus.write(installation.folder / "study.jsonl", size=size)
        self.import_seconds = seconds(installation.run, "import", SLUG, self.file, "--scheme", self.scheme_file)
        self.project = project = get_project(SLUG)
        self.ids: dict[str, Any] = {"guidelines": 2, "report": "json", "files": "report.html"}

        people = list(project.members.all())
        groups = [project.groups.create(name=name) for name in ("Baseline", "Guided")]
        for place, group in enumerate(groups):
            project.members.filter(pk__in=[one.pk for one in people[place :: len(groups)]]).update(group=group)
        project.baseline, project.overlap, project.repeat_percent = groups[0], corpus.shape.overlap, 2
        project.save(update_fields=["baseline", "overlap", "repeat_percent"])
        veteran = project.members.filter(pk=people[0].pk)
        veteran.update(account=Account.objects.create_user("veteran"))
        self.veteran, self.colleague = veteran.get(), people[-1]
        self.newcomer = scene.add_member(project, "newcomer")
        self.adjudicator = scene.add_member(project, "adjudicator", is_adjudicator=True)
        self.lead = scene.add_member(project, "leader", is_lead=True)
        for text in ("Read the whole text.", "Read the whole text twice."):
            publish_guidelines(project=project, markdown=text)
        self.ids |= {"groups": groups[0].pk, "members": self.veteran.pk, "accounts": self.veteran.account_id}

    @cached_property
    def visitors(self) -> dict[str, Visitor]:
        """By the rule that lets them in."""
        accounts = {
            "public": None,
            "administrator": Account.objects.create_superuser("administrator"),
            "newcomer": self.newcomer.account,
            Role.ADJUDICATOR: self.adjudicator.account,
            **dict.fromkeys([Role.LEAD, "signed-in"], self.lead.account),
            **dict.fromkeys([Role.ANNOTATOR, Role.MEMBER], self.veteran.account),
        }
        return {rule: Visitor(self.installation, account) for rule, account in accounts.items()}

    def annotate(self) -> None:
        """Some answers, with a flag and a correction, as no import brings."""
        value = scene.any_value(self.project.scheme)
        for member in (self.veteran, self.newcomer):
            items = [item for document in work.exchange(member=member).documents for item in document["items"]]
            remarks = {"flag": {"reason": "spam", "note": ""}, "correction": "Spelt anew"}
            changes = [Change(**submission(item["id"], value), **remarks) for item in items[:2]]
            work.exchange(member=member, changes=changes)

    def adjudicate(self) -> None:
        """A ruling, with its example and its discussion. The cases must be up to date."""
        item = desk.exchange(member=self.adjudicator).items[0]
        desk.exchange(member=self.adjudicator, changes=[RulingChange(**ruling_on(item), example=True)])
        threads.add_comment(member=self.adjudicator, item=self.project.items.get(pk=item["id"]), text="A hard one")
        own = self.veteran.answers.values_list("item", flat=True).first()
        self.ids |= {"items": item["id"], "discussions": item["id"], "answers": own}

    def furnish(self) -> None:
        """The rest of what has an address."""
        project, lead, now = self.project, self.lead, timezone.now()
        invitations.invite(author=lead, names=["invited"], roles=["is_annotator"])
        upload = uploads.store(author=lead, files=[SimpleUploadedFile("more.csv", b"id,text\nnew,One more text\n")])
        people: dict[int, int | None] = {
            scene.add_member(project, f"participant{number}").pk: None for number in range(4)
        }
        design = Design("Trial", 2, [Arm("Bare", 0), Arm("Guided", 2)], people, seed=1)
        if project.documents.all()[1:].exists():
            self.ids["experiments"] = experiments.start(lead=lead, design=design).pk
        self.ids |= {
            "imports": upload.pk,
            "jobs": Job.objects.filter(project=project, kind="import").latest("pk").pk,
            "rounds": self.veteran.rounds.create(number=1, handed_in_at=now).pk,
        }


def ruling_on(item: Any) -> dict[str, Any]:
    """It takes the first answer."""
    chosen = {"value": item["answers"][0]["value"], "seen": item["seen"], "base": item["gold"]["head"]}
    return {"key": uuid.uuid4().hex, "item": item["id"], "state": "ruled", "ms": 1, **chosen}
