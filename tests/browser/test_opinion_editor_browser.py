"""The opinion editor, from a user's actions to the stored offsets."""

import pytest
from playwright.sync_api import expect

from annotation.models import Answer
from annotation.planning.projects import create_project
from tests.support import factories

pytestmark = [pytest.mark.browser, pytest.mark.either_database]

SPLIT = "😀 Anna found the  film dull , frankly awful"
NESTED = "He ruined a lovely soup"
COMPARISON = "Tea is better than coffee"


def opinion(polarity, intensity, **spans):
    return {"spans": spans, "attributes": {"polarity": polarity, "intensity": intensity, "type": "evaluative"}}


EXPECTED = [
    [opinion("negative", "strong", expression=[[23, 27], [38, 43]], target=[[13, 22]], holder=[[2, 6]])],
    [
        opinion("negative", "standard", expression=[[3, 23]], target=[[0, 2]]),
        opinion("positive", "standard", expression=[[12, 18]], target=[[19, 23]]),
    ],
    [
        opinion("positive", "standard", expression=[[7, 13]], target=[[0, 3]]),
        opinion("negative", "standard", expression=[[7, 13]], target=[[19, 25]]),
    ],
    [],
]
# Every bar against every other bar and every word, and each word against where it lies in plain text.
LAYOUT_FAULTS = """() => {
  const text = document.querySelector("#sentence .text");
  const boxes = (node) => {
    const range = new Range();
    range.selectNodeContents(node.firstChild);
    return [...range.getClientRects()];
  };
  const bars = [...document.querySelectorAll(".lane-bar")].map((bar) => bar.getBoundingClientRect());
  const tokens = [...text.querySelectorAll("[data-token]")];
  const hits = (a, b) =>
    a !== b && a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  const collisions = bars.filter((bar) => [...bars, ...tokens.flatMap(boxes)].some((other) => hits(bar, other))).length;
  const plain = text.cloneNode();
  plain.textContent = text.textContent;
  text.after(plain);
  let offset = 0, moved = 0;
  for (const piece of text.children) {
    const range = new Range();
    range.setStart(plain.firstChild, offset);
    range.setEnd(plain.firstChild, (offset += piece.textContent.length));
    if (!piece.dataset.token) continue;
    const left = Math.min(...boxes(piece).map((box) => box.left));
    if (Math.abs(range.getBoundingClientRect().left - left) > 2) moved++;
  }
  plain.remove();
  return { collisions, moved, hasBars: bars.length > 0 };
}"""


@pytest.fixture
def project(transactional_db):
    return factories.make_project(scheme="norec-fine")


def start(open_page, member, query="", **options):
    page = open_page(member, **options)
    page.goto(f"/p/{member.project.slug}/annotate/{query}")
    expect(page.locator("#sentence [data-token='0']")).to_be_visible()
    return page


def press(page, keys):
    for key in keys.replace("→", "ArrowRight").replace("←", "ArrowLeft").split():
        page.keyboard.press(key)


def word(page, number):
    return page.locator(f"[data-token='{number}']")


def control(page, name):
    return page.locator("#tools button", has=page.get_by_text(name, exact=True)).first


def saved(page):
    expect(page.locator("#status")).to_have_attribute("data-state", "saved")
    return list(Answer.objects.order_by("item__position"))


def assert_as_expected(page):
    answers = saved(page)
    assert [answer.value["opinions"] for answer in answers] == EXPECTED
    assert {answer.state for answer in answers} == {"submitted"}


def test_by_keyboard_alone(open_page, project, annotator):
    factories.add_texts(project, [[SPLIT, NESTED, COMPARISON, "It rained"]])
    page = start(open_page, annotator)
    press(page, "End Space ← ← ← 1 ← Shift+← t ← ← h Enter")
    press(page, "→ → Shift+End 2 Home t End ← 5 → t Enter")
    press(page, "→ → → 5 Home t d 2 End t Enter")
    press(page, "Enter")
    expect(page.get_by_text("Nothing is marked.")).to_be_visible()
    press(page, "0")
    assert_as_expected(page)
    page.goto(f"/p/{project.slug}/my-answers/")
    expect(page.locator("tbody")).to_contain_text("dull … awful")
    expect(page.locator("tbody")).to_contain_text("No opinion")


@pytest.mark.parametrize("touch", [False, True])
def test_by_pointer(open_page, project, annotator, touch):
    factories.add_texts(project, [[SPLIT, NESTED, COMPARISON, "It rained"]])
    page = start(open_page, annotator, has_touch=touch)

    def hit(locator):
        locator.tap() if touch else locator.click()

    def mark(name, first, last=None):
        if last is None or touch:
            for number in filter(lambda number: number is not None, (first, last)):
                hit(word(page, number))
        else:
            word(page, first).drag_to(word(page, last))
        hit(control(page, name))

    finish = page.get_by_role("button", name="Finish sentence")
    for step in [("Strong negative", 5), ("Polar expression", 5)]:
        mark(*step)
    hit(word(page, 8))
    hit(page.get_by_role("button", name="Add words"))
    for step in [("Target", 3, 4), ("Holder", 1)]:
        mark(*step)
    hit(finish)
    for step in [("Negative", 1, 4), ("Target", 0), ("Positive", 3), ("Target", 4)]:
        mark(*step)
    hit(finish)
    for step in [("Positive", 2), ("Target", 0), ("Negative", 2), ("Target", 4)]:
        mark(*step)
    hit(finish)
    page.wait_for_timeout(350 if touch else 0)  # or the two taps count as a double one
    hit(page.get_by_role("button", name="No opinion"))
    assert_as_expected(page)


def test_revising_a_submitted_answer(open_page, project, annotator):
    [item, _] = factories.add_texts(project, [["Goodness , the soup was very hot", "Next"]])
    imported = opinion("positive", "slight", expression=[[0, 4]], target=[[11, 19]]) | {"ids": {"": "E7"}}
    factories.exchange(annotator)
    factories.exchange(annotator, factories.change(item.pk, value={"opinions": [imported]}))
    page = start(open_page, annotator, f"?item={item.pk}")

    press(page, "w End 2 t f n")  # the second opinion reuses the target
    page.keyboard.type("too hot 1")
    press(page, "Enter")
    second = opinion("negative", "standard", expression=[[29, 32]], target=[[11, 19]]) | {"note": "too hot 1"}
    second["attributes"]["type"] = "fact-implied"
    answer = saved(page)[0]
    assert (answer.state, answer.value["opinions"]) == ("submitted", [imported | {"flags": ["general-target"]}, second])

    press(page, "e")
    page.locator(".lane-grip").first.drag_to(word(page, 4))
    assert saved(page)[0].value["opinions"][1]["spans"]["expression"] == [[20, 32]]
    press(page, "→ r")
    assert saved(page)[0].value["opinions"][1]["spans"]["expression"] == [[20, 23], [29, 32]]
    press(page, "Delete Delete u u y")
    assert saved(page)[0].value["opinions"] == [imported | {"flags": ["general-target"]}]

    press(page, "Delete Home e Enter")  # an expression without a polarity
    expect(page.locator("#reopened")).to_be_visible()
    expect(page.get_by_text("This opinion is not complete.")).to_be_visible()
    assert saved(page)[0].state == "draft"
    press(page, "6")
    expect(page.locator("#reopened")).to_be_hidden()
    assert saved(page)[0].state == "submitted"


def test_undoing_a_finish_keeps_the_opinions_and_a_draft_outlasts_a_reload(open_page, project, annotator):
    factories.add_texts(project, [[COMPARISON, "It rained"]])
    page = start(open_page, annotator)
    press(page, "→ 5 → 2 Enter u")
    expect(page.locator("#cards > li")).to_have_count(2)
    press(page, "u")
    assert saved(page)[0].state == "draft"
    page.reload()
    expect(page.locator("#cards > li")).to_have_count(1)


def test_lanes_move_no_word_and_collide_with_nothing(open_page, project, annotator):
    texts = [
        "the long and winding sentence goes on " * 5,
        "هذا الفيلم Blue Sky 2 رائع جدا لكن النهاية كانت طويلة ومملة " * 3,
        "这部电影的画面非常漂亮，但是故事太长了。" * 3,
        "👩‍👩‍👧 loved it 😀 but جيد جدا was meh 🇳🇴 " * 4,
        "see " + "x" * 200 + " and a few more words",
    ]
    factories.add_texts(project, [texts])
    page = start(open_page, annotator, viewport={"width": 800, "height": 1000})
    for _ in texts:
        press(page, "Home → Shift+End 1 Home → → t Home h End 5 Home Shift+→ Shift+→ Shift+→ t d")
        assert page.evaluate(LAYOUT_FAULTS) == {"collisions": 0, "moved": 0, "hasBars": True}
        press(page, "Enter")
    assert len(saved(page)) == len(texts)


def test_a_scheme_of_named_entities_needs_no_code(open_page, transactional_db):
    source = """name = "names"
[opinions]
anchor = { name = "mention" }
attributes = [{ name = "kind", values = [{ name = "person", key = "d" }, { name = "place" }] }]"""
    project = create_project(name="Names", scheme_source=source, lead=factories.make_account("lead"))
    factories.add_texts(project, ["Anna left Oslo"])
    page = start(open_page, factories.make_member(project, "annotator"))
    press(page, "→ d End 1 Enter")
    assert saved(page)[0].value["opinions"] == [
        {"spans": {"mention": [[0, 4]]}, "attributes": {"kind": "person"}},
        {"spans": {"mention": [[10, 14]]}, "attributes": {"kind": "place"}},
    ]


def test_many_kinds_of_entity_are_searched(open_page, transactional_db):
    values = ", ".join(f'{{ name = "kind{number}" }}' for number in range(100))
    source = f"""name = "names"
[opinions]
anchor = {{ name = "mention" }}
attributes = [{{ name = "kind", values = [{values}] }}]"""
    project = create_project(name="Names", scheme_source=source, lead=factories.make_account("lead"))
    factories.add_texts(project, ["Anna left Oslo"])
    page = start(open_page, factories.make_member(project, "annotator"))
    assert "opinion" not in page.inner_text("#workbench").lower()
    press(page, "→ / 7 3 Enter End / d 9 Enter Enter")
    assert saved(page)[0].value["opinions"] == [
        {"spans": {"mention": [[0, 4]]}, "attributes": {"kind": "kind73"}},
        {"spans": {"mention": [[10, 14]]}, "attributes": {"kind": "kind9"}},
    ]
