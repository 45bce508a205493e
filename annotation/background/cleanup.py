"""Removing what has had its time. Workers do it every hour, and several may do it at once."""

from datetime import timedelta
from typing import Any

from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Invitation, Job, Publication
from annotation.models.jobs import RECORD_KINDS
from annotation.planning import deletion
from annotation.transfer import importing

KEPT_FOR = timedelta(days=30)
SIGN_IN_ATTEMPTS_KEPT_FOR = timedelta(days=1)
BATCH = 50


def clean_up() -> dict[str, int]:
    """How many of each kind were removed."""
    now = timezone.now()
    old = now - KEPT_FOR
    stale: dict[str, QuerySet[Any]] = {
        "finished jobs": Job.objects.filter(finished_at__lt=old).exclude(kind__in=RECORD_KINDS),
        "unfrozen reports": Publication.objects.filter(frozen_at=None, created_at__lt=old),
        "expired links": Invitation.objects.filter(expires_at__lt=old),
        "expired sessions": Session.objects.filter(expire_date__lt=now),
        "failed sign-ins": AccessAttempt.objects.filter(attempt_time__lt=now - SIGN_IN_ATTEMPTS_KEPT_FOR),
    }
    removed = {name: _delete(rows) for name, rows in stale.items()}
    # Projects first, so that their files go in the same round.
    return removed | {"deleted projects": deletion.purge_expired(), "abandoned uploads": importing.discard_abandoned()}


def _delete(rows: QuerySet[Any]) -> int:
    count = 0
    while rows.exists():
        with transaction.atomic():
            # Locked, so that a draft being frozen just now is seen as frozen.
            keys = list(rows.select_for_update().values_list("pk", flat=True)[:BATCH])
            rows.filter(pk__in=keys).delete()
        count += len(keys)
    return count
