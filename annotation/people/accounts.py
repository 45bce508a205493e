"""Logins."""

import unicodedata

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from annotation.errors import InputError
from annotation.models import Account


def fold(username: str) -> str:
    return unicodedata.normalize("NFKC", username).casefold()


def stored_username(typed: str) -> str | None:
    """The account name that differs from this at most in case. SQLite's own comparison knows only ASCII."""
    wanted = fold(typed)
    return next((name for name in Account.objects.values_list("username", flat=True) if fold(name) == wanted), None)


def create_account(*, username: str, password: str | None, is_administrator: bool = False) -> Account:
    """Always a new account: a name that is taken is refused, whatever the password."""
    account = Account(username=Account.normalize_username(username), is_superuser=is_administrator)
    try:
        account.clean_fields(exclude=["password"])
        if password is not None:  # None: they sign in at a provider
            validate_password(password, account)
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    taken = InputError(_("That user name is taken. Choose another, or sign in if it is yours."))
    if stored_username(username):
        raise taken
    account.set_password(password)
    try:
        with transaction.atomic():
            account.save()
    except IntegrityError:
        raise taken from None
    return account
