"""What the controls for flags and corrections need, on whichever page holds them."""

from typing import Any

from django import template

from annotation.annotating.remarks import CORRECTION_ALLOWANCE
from annotation.models import Flag

register = template.Library()


@register.simple_tag
def remark_choices() -> dict[str, Any]:
    return {"reasons": Flag.Reason.choices, "allowance": CORRECTION_ALLOWANCE}
