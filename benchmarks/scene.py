"""The rows that a measurement starts from."""

from django.conf import settings
from django.db import transaction
from django.test import Client

from annotation import sql
from annotation.annotating import queue
from annotation.models import Account, Answer, Claim, Member, Project, Revision
from annotation.schemes import Scheme, Value

SKIPPED = """d.project_id = %(project)s AND d.shuffle <= %(end)s
    AND NOT EXISTS (SELECT 1 FROM annotation_claim c WHERE c.document_id = d.id AND c.member_id = %(member)s)"""
FAST_FORWARD = [
    f"""INSERT INTO annotation_answer (item_id, member_id, state, value, label, head, active_ms, updated_at)
        SELECT i.id, %(member)s, 'submitted', %(value)s, %(label)s, 'earlier', 1000, %(now)s
        FROM annotation_document d JOIN annotation_item i ON i.document_id = d.id WHERE {SKIPPED}""",
    """INSERT INTO annotation_revision (answer_id, key, outcome, state, value, claimed_ms, active_ms, created_at)
       SELECT id, head, 'saved', state, value, active_ms, active_ms, updated_at
       FROM annotation_answer WHERE member_id = %(member)s AND head = 'earlier' """,
    f"""INSERT INTO annotation_claim (document_id, member_id, state, first_claimed_at)
        SELECT d.id, %(member)s, 'done', 0 FROM annotation_document d WHERE {SKIPPED}""",
]


def add_member(project: Project, name: str, **roles: bool) -> Member:
    """An annotator, unless other roles are given."""
    account = Account.objects.create_user(name)
    return project.members.create(name=name, account=account, is_annotator=not roles, **roles)


def session_cookie(account: Account | None) -> tuple[str, str]:
    assert account
    client = Client()
    client.force_login(account, backend="frontend.sessions.AccountBackend")
    return settings.SESSION_COOKIE_NAME, client.cookies[settings.SESSION_COOKIE_NAME].value


def any_value(scheme: Scheme) -> Value:
    """An answer that suits any text."""
    return {"opinions": []} if scheme.opinions else {"label": scheme.labels[0].name}


def fast_forward(member: Member, *, leave: int) -> None:
    """Write the rows that the member would have made by answering all but the end of a queue of single texts."""
    project, value = member.project, any_value(member.project.scheme)
    end = project.documents.order_by("-shuffle").values_list("shuffle", flat=True)[leave]
    given = {"member": member.pk, "project": project.pk, "end": end, "now": sql.now()}
    given |= {"value": sql.as_json(value), "label": value.get("label", "")}
    with transaction.atomic():
        for statement in FAST_FORWARD:
            sql.execute(statement, given)
    sql.refresh_statistics(Answer, Revision, Claim)  # as the weeks that this stands for would have
    queue.rebuild(project)
