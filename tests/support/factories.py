"""Rows for tests, written directly."""

import random
import uuid

from django.test import Client
from django.utils import timezone

from annotation.annotating import queue, work
from annotation.annotating.answers import Change
from annotation.models import Account, Document, Item, Member
from annotation.planning.projects import create_project
from annotation.schemes import scheme_source

PASSWORD = "a long test password"


def make_account(name):
    return Account.objects.filter(username=name).first() or Account.objects.create_user(name, password=PASSWORD)


def make_project(name="Films", scheme="senticomments", **settings):
    project = create_project(name=name, scheme_source=scheme_source(scheme), lead=make_account("lead"))
    for setting, value in settings.items():
        setattr(project, setting, value)
    project.save()
    return project


def make_member(project, name, **fields):
    return project.members.create(name=name, account=make_account(name), **fields)


def add_texts(project, texts, **item_fields):
    """A document for each text, or for each list of texts. Returns the items."""
    source = project.imports.create(name="test", published_at=timezone.now())
    shuffler = random.Random(source.project.imports.count())
    items = []
    for number, entry in enumerate(texts):
        sentences = [entry] if isinstance(entry, str) else entry
        shared = {"project": project, "source": source}
        key = f"{source.pk}-{number}"
        shuffle = shuffler.getrandbits(Document.SHUFFLE_BITS)
        document = Document.objects.create(key=key, size=len(sentences), shuffle=shuffle, **shared)
        items += [
            Item(document=document, position=position, key=f"{key}-{position}", text=text, **shared, **item_fields)
            for position, text in enumerate(sentences)
        ]
    items = Item.objects.bulk_create(items)
    queue.rebuild(project)
    return items


def change(item_id, label=None, **fields):
    defaults = {"key": uuid.uuid4().hex, "state": "submitted", "value": {"label": label} if label else {}}
    return Change(item=item_id, **defaults | fields)


def exchange(member, *changes, have=()):
    """As a request would do it, with the member and project read anew."""
    member = Member.objects.select_related("project").get(pk=member.pk)
    return work.exchange(member=member, changes=changes, have=have)


def client_of(member_or_account):
    client = Client()
    account = getattr(member_or_account, "account", member_or_account)
    client.force_login(account, backend="frontend.sessions.AccountBackend")
    return client
