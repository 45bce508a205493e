"""Accounts at a sign-in provider. A name or an email address proves nothing, so neither ever finds an account."""

import re
from itertools import count
from typing import NamedTuple

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from annotation.errors import InputError
from annotation.models import Account, Identity, Invitation
from annotation.people import accounts, invitations


class Person(NamedTuple):
    issuer: str
    subject: str
    name: str  # only a proposal for the name of a new account


def account_of(person: Person) -> Account | None:
    account = Account.objects.filter(identities__issuer=person.issuer, identities__subject=person.subject).first()
    if account and not account.is_active:
        raise InputError(_("Your account is switched off. Ask the administrator."))
    return account


def link(*, account: Account, person: Person) -> None:
    """For someone who is signed in both here and at the provider."""
    try:
        with transaction.atomic():
            Identity.objects.get_or_create(account=account, issuer=person.issuer, subject=person.subject)
    except IntegrityError:
        raise InputError(_("That sign-in belongs to another account here already.")) from None


def unlink(*, account: Account) -> None:
    if not account.has_usable_password():
        raise InputError(_("Set a password first, or you could not sign in again."))
    account.identities.all().delete()


@transaction.atomic
def accept_as_new(*, invitation: Invitation, person: Person) -> Account:
    wanted = re.sub(r"[^\w.@+-]+", "-", Account.normalize_username(person.name or invitation.name)).strip("-")[:140]
    names = ((wanted or "member") + (f"-{number}" if number > 1 else "") for number in count(1))
    username = next(name for name in names if not accounts.stored_username(name))
    account = invitations.accept_as_new(invitation=invitation, username=username, password=None)
    link(account=account, person=person)
    return account
