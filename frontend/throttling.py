"""Pauses sign-in by password for an address that tries many names. django-axes pauses one name at one address."""

from typing import Any

from axes.attempts import get_cool_off_threshold
from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.http import HttpRequest

# Names are counted, not attempts, and a name's failures end when it signs in. So a class that shares an address and
# fumbles its passwords stays far below this.
MOST_FAILING_NAMES = 200


class SignInLimits(AxesDatabaseHandler):
    def is_locked(self, request: HttpRequest, credentials: dict[str, Any] | None = None) -> bool:
        recent = AccessAttempt.objects.filter(
            ip_address=getattr(request, "axes_ip_address", None), attempt_time__gte=get_cool_off_threshold(request)
        )
        failing_names = recent.values("username").distinct().count()
        return failing_names >= MOST_FAILING_NAMES or super().is_locked(request, credentials)
