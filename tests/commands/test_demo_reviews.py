from annotation.models import Member
from annotation.schemes import parse_scheme, scheme_source
from samsvar.demo.reviews import review_records
from samsvar.demo.seeding import seed_once
from tests.support import factories
from tests.support.same_answers import answer_identity


def test_the_simulated_annotators_agree_and_disagree_in_every_way():
    kinds = set()
    for record in review_records(parse_scheme(scheme_source("norec-fine"))):
        if not record.answers:
            continue
        first, second = (answer.value for answer in record.answers)
        if answer_identity(first) == answer_identity(second):
            kinds.add("same")
        elif len(first["opinions"]) != len(second["opinions"]):
            kinds.add("one only")
        else:
            for pair in zip(first["opinions"], second["opinions"], strict=True):
                a, b = (one["spans"] | one["attributes"] | {"flag": one.get("flags")} for one in pair)
                kinds |= {part for part in a | b if a.get(part) != b.get(part)}
    assert kinds == {"same", "one only", "expression", "target", "holder", "polarity", "intensity", "type", "flag"}


def test_two_reviews_are_left_for_the_visitor(db):
    member = Member.objects.get(account=seed_once(), project__name__startswith="Opinions")
    documents = factories.exchange(member).documents
    assert sorted(len(document["items"]) for document in documents) == [5, 6]
