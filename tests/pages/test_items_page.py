"""The item browser's pages: paging, faults, blindness, and sending to adjudication."""

import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.adjudication import cases, desk
from annotation.adjudication.rulings import RulingChange
from annotation.background import jobs
from annotation.browsing import search
from annotation.models import Case, Item
from annotation.planning import exclusion
from tests.support.dashboards import give_answers
from tests.support.factories import add_texts, change, client_of, exchange, make_member, make_project

ITEMS = "/p/films/items/"


def listed(html):
    return [int(pk) for pk in re.findall(r'name="item" value="(\d+)"', html)]


def link(html, pattern):
    found = re.search(pattern + r'="([^"]+)"', html)
    return found and unescape(found[1])


def whole_page(client, address):
    """With the parts that the page fetches by itself."""
    html = part = client.get(address).text
    while further := link(part, 'searching" hx-get'):
        html += (part := client.get(further, headers={"HX-Request": "true"}).text)
    return html


def answered(project, count):
    items = add_texts(project, [f"text {n}" for n in range(count)])
    give_answers(project.members.get_or_create(name="ana")[0], items, "+1 " * count)
    give_answers(project.members.get_or_create(name="bo")[0], items, "+1 -1 " * count)
    return items


@pytest.mark.parametrize("rows", [1, 30_000])
def test_pages_and_count_cover_each_match_once(project, lead, monkeypatch, rows):
    monkeypatch.setattr(search, "STRETCH_ROWS", rows)
    expected, client = [item.pk for item in answered(project, 120)[1::2]], client_of(lead)
    pages, address = [], ITEMS + "?disagree=1"
    while address:
        pages.append(whole_page(client, address))
        address = link(pages[-1], 'rel="next" href')
    assert [listed(page) for page in pages] == [expected[:25], expected[25:50], expected[50:]]
    assert listed(whole_page(client, link(pages[2], 'rel="prev" href'))) == expected[25:50]
    part = pages[0]
    while further := link(part, 'muted" hx-get'):
        part = client.get(further).text
    assert part.strip() == "60 items"


def test_the_number_of_queries_is_fixed(project, lead):
    def queries(count):
        item, client = answered(project, count)[0], client_of(lead)
        with CaptureQueriesContext(connection) as made:
            assert listed(client.get(f"{ITEMS}{item.pk}/").text + client.get(f"{ITEMS}?view=polarity&q=text").text)
        return len(made)

    assert queries(2) == queries(60)


def test_faulty_filters_say_what_is_wrong(project, lead):
    answered(project, 2)
    client = client_of(lead)
    for query, said in {
        "view=nope": "Choose one of: polarity",
        "annotators=a%00": "There is no annotator",
        "groups=x": "Clear that filter",
        "view=polarity&cell=positive": "two classes",
        "label=7": "There is no label",
        "kind=missing": "kind of disagreement",
        "since=2026-02-30": "Give a date",
        "until=0001-01-01T00:00%2B10:00": "Give a date",
        "faster_than=nan": "Enter a number",
        "guideline=99999999999999999999": "less than or equal",
        "q=a%00": "Null characters",
        "q=" + "a" * 201: "at most 200",
        "value=books": "Name the field",
    }.items():
        assert said in client.get(f"{ITEMS}?{query}").text, query
        assert client.get(f"{ITEMS}count/?{query}").status_code == 200
        assert "notice-error" in client.post(f"{ITEMS}send/?{query}", follow=True).text
    assert "No item matches" in client.get(f"{ITEMS}?q={'é' * 100}{'ss' * 50}").text
    assert [client.get(ITEMS + rest).status_code for rest in ("?after=x", f"?after={10**30}", f"{10**30}/")] == [
        404
    ] * 3
    assert "Tick the items first" in client.post(f"{ITEMS}act/", {"action": "exclude"}, follow=True).text


def test_another_projects_items_are_out_of_reach(project, lead):
    other = make_project("Other")
    [item], client = answered(other, 1), client_of(lead)
    assert client.get(f"{ITEMS}{item.pk}/").status_code == 404
    for action in ("exclude", "send", "reveal"):
        reply = client.post(f"{ITEMS}act/", {"action": action, "item": item.pk, "back": "//elsewhere.invalid/"})
        assert reply.url == ITEMS
    assert not (Item.objects.get().excluded or Case.objects.exists() or lead.exposures.exists())


def test_an_items_page_has_notes_times_and_history(project, lead, annotator):
    [item] = add_texts(project, ["<b>text</b>"], metadata={"items": "books"})
    exchange(annotator)
    first = change(item.pk, "+1", ms=1500)
    exchange(annotator, first, change(item.pk, base=first.key, value={"label": "-M", "note": "<i>unsure</i>"}))
    exclusion.exclude(lead=lead, item_ids=[item.pk], reason="an advert")
    answers, history = client_of(lead).get(f"{ITEMS}{item.pk}/").text.split("<h2>History")
    assert all(part in answers for part in ["&lt;b&gt;text", "&lt;i&gt;unsure", "1.5\xa0s", "-M", "books", "Restore"])
    assert history.index("an advert") < history.index("-M") < history.index("+1")


def test_a_lead_who_annotates_sees_answers_only_on_purpose(project, lead, annotator):
    project.members.filter(pk=lead.pk).update(is_annotator=True)
    mine, coming = items = add_texts(project, ["first text", "second text"])
    exchange(annotator)
    exchange(annotator, *(change(item.pk, value={"label": "-M", "note": f"note {item.pk}."}) for item in items))
    exchange(lead)
    exchange(lead, change(mine.pk, "+1"))
    client = client_of(lead)
    # Its text is hidden too, or the filter would give the label away.
    shown = client.get(ITEMS + "?label=-M").text
    assert f"note {mine.pk}." in shown and f"note {coming.pk}." not in shown and "second text" not in shown
    assert f"note {coming.pk}." not in client.get(f"{ITEMS}{coming.pk}/").text
    assert list(lead.exposures.values_list("item", "label")) == [(mine.pk, "+1")]
    client.post(f"{ITEMS}act/", {"action": "reveal", "item": coming.pk})
    assert f"note {coming.pk}." in client.get(f"{ITEMS}{coming.pk}/").text
    assert lead.exposures.get(item=coming).value is None


def test_a_lead_who_saw_texts_without_answers_still_counts(project, lead, annotator):
    bare, judged = add_texts(project, ["first text", "second text"])
    exchange(annotator)
    exchange(annotator, change(judged.pk, "+1"))
    client = client_of(lead)
    assert "If you later annotate" in client.get(ITEMS).text
    assert list(lead.exposures.values_list("item", flat=True)) == [judged.pk]
    project.members.filter(pk=lead.pk).update(is_annotator=True)
    assert bare.text in client.get(ITEMS).text
    assert lead.exposures.count() == 1
    assert "seen others’ answers to 1 text that" in client.get(f"/p/{project.slug}/annotate/").text


def test_a_lead_who_annotates_downloads_answers_only_on_purpose(project, lead, annotator):
    project.members.filter(pk=lead.pk).update(is_annotator=True)
    mine, coming, _bare = add_texts(project, ["first text", "second text", "third text"])
    exchange(annotator)
    exchange(annotator, change(mine.pk, "-M"), change(coming.pk, "-M"))
    exchange(lead)
    exchange(lead, change(mine.pk, "+1"))
    client, address = client_of(lead), f"/p/{project.slug}/data/export/?format=jsonl"
    assert client.get(f"{address}&answers=one:{lead.name}").streaming
    assert client.get(f"{address}&answers=gold").streaming
    for refused in (address, f"{address}&answers=one:{annotator.name}"):
        assert "you may still annotate (1)" in client.get(refused).text
    assert not lead.exposures.exists()
    assert b"-M" in client.post(address, {"reveal": "yes"}).getvalue()
    assert dict(lead.exposures.values_list("item", "label")) == {mine.pk: "+1", coming.pk: ""}


def test_sent_items_come_first_until_ruled_on_and_excluded_ones_never(project, lead, monkeypatch):
    items, client = answered(project, 6), client_of(lead)
    [unanswered] = add_texts(project, ["unanswered"])
    judge = make_member(project, "judge", is_annotator=False, is_adjudicator=True)
    exclusion.exclude(lead=lead, item_ids=[items[1].pk])
    chosen = [items[1].pk, items[4].pk, items[5].pk, unanswered.pk]
    assert "2 items were sent" in client.post(f"{ITEMS}act/", {"action": "send", "item": chosen}, follow=True).text
    got = desk.exchange(member=judge)
    assert got.held == [items[4].pk, items[5].pk, items[3].pk]
    ruling = RulingChange(
        key="k" * 8, item=items[4].pk, seen=got.items[0]["seen"], state="ruled", value={"label": "+M"}
    )
    assert desk.exchange(member=judge, changes=[ruling]).held == [items[5].pk, items[3].pk]
    assert "ruled on it" in client.get(f"{ITEMS}{items[4].pk}/").text
    exclusion.restore(lead=lead, item_ids=[items[1].pk])
    assert items[1].pk in desk.exchange(member=judge).held

    monkeypatch.setattr(cases, "AT_ONCE", 1)
    assert "being sent" in client.post(f"{ITEMS}send/?label=-1&since=2001-01-01", follow=True).text
    jobs.run(project.jobs.get(kind="send").pk)
    assert set(Case.objects.filter(sent=True).values_list("pk", flat=True)) == {item.pk for item in items[1::2]}
    client.post(f"{ITEMS}act/", {"action": "send", "item": items[0].pk})
    assert "4 items were taken back" in client.post(f"{ITEMS}take-back/", follow=True).text
    assert Case.objects.get(item=items[0]).state == "settled"
