"""Links a report's figures to the items behind them."""

from django import template

from annotation.analysis.report.types import Figure
from frontend.evidence import figure_url

register = template.Library()


@register.filter
def items_behind(figure: Figure, slug: str) -> str:
    return figure_url(slug, figure)


@register.filter
def disagreements_behind(figure: Figure, slug: str) -> str:
    return figure_url(slug, figure, disagree=True)
