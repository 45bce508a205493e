"""What the administrator sees and does: jobs, workers and accounts."""

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotation.errors import InputError
from annotation.models import Account, Identity, Job


def listed_jobs(state: str = "") -> QuerySet[Job]:
    """Newest first, without what they read or wrote: an administrator need not be in the project."""
    shown = ("kind", "state", "progress", "worker", "attempts", "created_at", "finished_at", "project__name")
    found = Job.objects.select_related("project").only(*shown).order_by("-pk")
    return found.filter(state=state) if state else found


def job_counts() -> dict[str, int]:
    return dict(Job.objects.values_list("state").annotate(Count("pk")))


def listed_accounts(search: str = "") -> QuerySet[Account]:
    current = Q(memberships__removed_at=None, memberships__project__deleted_at=None)
    found = Account.objects.filter(Q(username__icontains=search) | Q(email__icontains=search)).order_by("username")
    linked = Exists(Identity.objects.filter(account=OuterRef("pk")))
    return found.annotate(projects=Count("memberships", filter=current), is_linked=linked)


@transaction.atomic
def update_account(*, account: Account, **flags: bool) -> None:
    """`is_active` or `is_superuser`. An account that is switched off loses its sessions and tokens until it is on."""
    administrators = Account.objects.filter(is_superuser=True, is_active=True)
    were_any = bool(list(administrators.select_for_update().order_by("pk")))
    Account.objects.filter(pk=account.pk).update(**flags)
    if were_any and not administrators.exists():
        raise InputError(_("This is the only administrator. Make someone else one first."))
