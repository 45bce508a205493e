// Rulings in a scheme of labels: the votes, and one key for any label.
import { LabelControls } from "../desk/label-controls.js";
import { byId, focusOn } from "../dom.js";
import { element } from "../opinions/words.js";
import { grouped, labelInWords, labelOf, lettersAreFree, namesOf, own, remarksOn, takeButton, words } from "./answers.js";
import { AdjudicatorDesk } from "./desk.js";

const desk = new AdjudicatorDesk();
const { config } = desk;
const controls = new LabelControls(desk, {
  choose: (label) => desk.rule(labelOf({ label, marks: [...controls.marks] })),
  done: () => (controls.labels.size ? desk.rule({ label: [...controls.labels].sort().join(separator) }) : desk.say("choose")),
  ticked: () => desk.say(null),
});
const { separator, search } = controls;
const shifted = !lettersAreFree();

const shared = (lists) => lists[0]?.filter((name) => lists.every((list) => list.includes(name))) ?? [];

function vote(answers, places) {
  const value = labelOf(answers[places[0]].value);
  const button = takeButton(places, () => desk.rule(value), { shifted });
  button.append(own("b", "", labelInWords(config, value)), own("span", "muted", `${places.length} ${words.of} ${answers.length}: ${namesOf(answers, places)}`));
  const node = element("li", "");
  node.append(button, ...places.flatMap((place) => remarksOn(answers[place])));
  return node;
}

/** What all agree on is ticked already, so that only the difference takes keys. */
function show({ text, answers, gold }) {
  const values = gold.value ? [gold.value] : answers.map(({ value }) => value);
  controls.show(shared(values.map((value) => controls.labelsOf(value))), shared(values.map((value) => value.marks ?? [])));
  const votes = grouped(answers, ({ value }) => labelOf(value)).sort((a, b) => b.length - a.length);
  byId("votes").replaceChildren(...votes.map((places) => vote(answers, places)));
  byId("text").textContent = text;
  byId("text").classList.remove("long");
  byId("text").classList.toggle("long", byId("text").offsetHeight > byId("passage").clientHeight);
  byId("passage").scrollTop = byId("text").offsetTop - byId("passage").offsetTop - 24;
  if (!search) return;
  // Most rulings follow an annotator, so the letters come before the search.
  search.keepsFocus = false;
  search.reset();
  if (document.activeElement === byId("label-search")) focusOn();
}

desk.start({
  show,
  describe: (value) => labelInWords(config, value),
  enter() {
    if (!controls.labels.size && !byId("standing").hidden) return false;
    byId("done")?.click();
    return Boolean(separator);
  },
});
