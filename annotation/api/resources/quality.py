"""Practice, hidden checks, repeats and quotas."""

from typing import Any, TypedDict

from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import Role
from annotation.api.fields import Strict
from annotation.api.paging import Page, PageQuery, page_of
from annotation.api.resources.reports import REPORTS, Result, ResultQuery, stored_result
from annotation.api.routes import PROJECT, Routes
from annotation.models import Member, PracticeRound
from annotation.quality import control, practice, standings

routes = Routes("Quality")
MAX_QUOTA = 10_000_000


class ControlsSerializer(Strict):
    practice_size = serializers.IntegerField(min_value=0, max_value=100, help_text="Documents in a round. 0: none.")
    practice_rounds = serializers.IntegerField(min_value=1, max_value=10)
    pass_mark = serializers.IntegerField(min_value=0, max_value=100, help_text="In per cent.")
    check_percent = serializers.IntegerField(min_value=0, max_value=50, help_text="Checks for 100 documents.")
    check_pool = serializers.IntegerField(min_value=1, max_value=1000, help_text="Gold documents to set aside.")
    repeat_percent = serializers.IntegerField(min_value=0, max_value=20, help_text="Repeats for 100 documents.")
    quota = serializers.IntegerField(
        min_value=0, max_value=MAX_QUOTA, allow_null=True, help_text="Items for each annotator."
    )


class RoundSerializer(serializers.ModelSerializer):
    passed = serializers.BooleanField(read_only=True)

    class Meta:
        model = PracticeRound
        fields = read_only_fields = ["id", "member", "number", "earned", "possible", "passed", "handed_in_at"]


class FeedbackSerializer(serializers.Serializer):
    text = serializers.CharField()
    own = serializers.ListField(child=serializers.CharField())
    gold = serializers.ListField(child=serializers.CharField())
    note = serializers.CharField()
    earned = serializers.IntegerField(source="score.earned")
    possible = serializers.IntegerField(source="score.possible")


class MarkedRound(TypedDict):
    round: RoundSerializer
    feedback: list[FeedbackSerializer]


@routes.get(f"{PROJECT}/quality", Role.LEAD, gives=ControlsSerializer)
def get_controls(request: Request, lead: Member) -> Any:
    """Read the settings of practice, checks, repeats and the quota"""
    return ControlsSerializer(lead.project).data


@routes.patch(f"{PROJECT}/quality", Role.LEAD, body=ControlsSerializer, gives=ControlsSerializer)
def update_controls(request: Request, lead: Member, body: dict[str, Any]) -> Any:
    """Change those settings"""
    control.update_controls(project=lead.project, **body)
    return get_controls(request, lead)


@routes.get(f"{REPORTS}/quality", Role.LEAD, query=ResultQuery, gives=Result, also=[202])
def get_standings(request: Request, lead: Member, query: dict[str, Any]) -> Response:
    """Results on checks and repeats, by member id"""
    return stored_result(lead, standings.RESULT, query)


@routes.get(f"{PROJECT}/quality/rounds", Role.LEAD, query=PageQuery, gives=Page[RoundSerializer])
def list_rounds(request: Request, lead: Member, query: dict[str, Any]) -> Page[Any]:
    """List the practice rounds that were handed in"""
    return page_of(request, practice.all_handed_in(lead.project), RoundSerializer, query)


@routes.get(f"{PROJECT}/quality/rounds/<int:round_id>", Role.LEAD, gives=MarkedRound)
def review_round(request: Request, lead: Member, round_id: int) -> MarkedRound:
    """Read someone's round"""
    handed = get_object_or_404(practice.all_handed_in(lead.project), pk=round_id)
    return _marked(handed, practice.review(handed, lead=lead))


@routes.post(f"{PROJECT}/practice/hand-in", Role.ANNOTATOR, gives=MarkedRound)
def hand_in_practice(request: Request, member: Member) -> MarkedRound:
    """Hand in your practice round, and get its feedback

    With no round open, you get the last one's again.
    """
    if not (handed := practice.hand_in(member=member)):
        raise Http404("You have no practice round.")
    return _marked(handed, practice.feedback(handed, reader=member))


def _marked(handed: PracticeRound, feedback: list[practice.Feedback]) -> MarkedRound:
    return MarkedRound(round=RoundSerializer(handed).data, feedback=FeedbackSerializer(feedback, many=True).data)
