// One difference as a table: a column for each version, and a row for each part. Parts that differ are buttons.
import { byId } from "../dom.js";
import { runsOf } from "../opinions/model.js";
import { element, quote } from "../opinions/words.js";
import { grouped, labelOf, namesOf, own, takeButton, words } from "./answers.js";
import { differsIn, holdersOf, opinionOf, partsOf } from "./merging.js";

const MOST_KEYS = 9;

export function versionsOf(scheme, item, row) {
  const parts = partsOf(scheme);
  return grouped(item.answers, ({ value }, place) => {
    if (!row.places) return labelOf(value);
    const opinion = opinionOf(item, row, place);
    return opinion ? parts.map((part) => part.of(opinion)) : null;
  });
}

/** Flags and marks go by their own titles, which say more than their kind. */
export function differenceInWords(config, scheme, item, row) {
  const isDisputed = ({ name }) => new Set(item.answers.map(({ value }) => Boolean(value.marks?.includes(name)))).size > 1;
  const titles = {
    alone: () => [`${words.only} ${namesOf(item.answers, holdersOf(row))}`],
    flag: () => partsOf(scheme).filter((part) => part.isFlag && differsIn(item, row, part)).map(({ title }) => title),
    mark: () => config.marks.filter(isDisputed).map(({ title }) => title),
  };
  return row.kinds.flatMap((kind) => titles[kind]?.() ?? config.kinds[kind]).join(" · ");
}

/** A span's words, with those marked that some other version lacks. */
function spanInWords(pieces, numbers, isShared) {
  const node = own("span", "text");
  for (const [index, [first, last]] of runsOf(numbers).entries()) {
    if (index) node.append(" … ");
    for (let number = first; number <= last; number += 1) {
      const gap = number > first ? pieces[2 * number] : "";
      const word = pieces[2 * number + 1];
      if (isShared(number)) node.append(gap, word);
      else if (gap && !isShared(number - 1)) node.lastChild.append(gap, word);
      else node.append(gap, element("mark", "", word));
    }
  }
  return node;
}

function partInWords(item, part, opinion, rivals) {
  if (part.values) return own("span", "", part.values.find(({ name }) => name === part.of(opinion))?.title ?? words.missing);
  if (!part.role) return element("span", "", part.of(opinion) ? words.yes : words.no);
  const numbers = opinion.tokens[part.role];
  if (!numbers) return element("span", "muted", byId("opinion-words").dataset.implicit);
  const spans = rivals.map(({ tokens }) => new Set(tokens[part.role]));
  const node = spanInWords(item.pieces, numbers, (number) => spans.every((span) => span.has(number)));
  // The same words may stand twice in a sentence, and then only their neighbours tell them apart.
  const said = quote(item.pieces, numbers);
  const others = rivals.map(({ tokens }) => tokens[part.role] ?? []).filter((other) => String(other) !== String(numbers));
  if (others.some((other) => quote(item.pieces, other) === said)) {
    const [start, end] = [2 * numbers[0] + 1, 2 * numbers.at(-1) + 2];
    node.prepend(element("span", "muted", item.pieces.slice(Math.max(0, start - 4), start).join("")));
    node.append(element("span", "muted", item.pieces.slice(end, end + 4).join("")));
  }
  // An imported span may end inside a word, and then differ from one with the same words.
  const exact = opinion.spans?.[part.role]?.map(([start, end]) => [...item.text].slice(start, end).join(""));
  if (exact) node.append(element("small", "muted", ` [${exact.join(" … ")}]`));
  return node;
}

function line(title, cells, className = "") {
  const node = element("tr", className);
  node.append(Object.assign(own("th", "", title), { scope: "row" }));
  for (const content of cells) node.insertCell().append(content);
  return node;
}

/** `take(place)` and `takePart(part, place)` are the rulings that the buttons stand for. */
export function showVersions({ scheme, item, row, chosen, describeLabel, take, takePart }) {
  const versions = versionsOf(scheme, item, row);
  const table = byId("versions");
  table.replaceChildren();
  const head = table.createTHead().insertRow();
  head.insertCell();
  for (const places of versions) {
    const button = takeButton(places, () => take(places[0]));
    button.append(element("span", "", words.take), own("span", "", namesOf(item.answers, places)));
    head.appendChild(Object.assign(element("th", ""), { scope: "col" })).append(button);
  }
  const body = table.createTBody();
  byId("parts-hint").hidden = true;
  if (!row.places) return body.append(line(words.sentence, versions.map(([place]) => describeLabel(item.answers[place].value)), "differs"));

  const rivals = holdersOf(row).map((place) => opinionOf(item, row, place));
  const parts = partsOf(scheme);
  const canMix = parts.filter((part) => differsIn(item, row, part)).length > 1;
  byId("parts-hint").hidden = !canMix;
  let key = 0;
  for (const [index, part] of parts.entries()) {
    const differs = differsIn(item, row, part);
    if (!differs && !(part.role ? rivals[0].tokens[part.role] : part.of(rivals[0]) && part.of(rivals[0]) !== part.usual)) continue;
    const cells = versions.map(([place]) => {
      const opinion = opinionOf(item, row, place);
      if (!opinion) return element("span", "muted", index ? "" : words.absent);
      const said = partInWords(item, part, opinion, rivals);
      if (!differs || !canMix) return said;
      const button = Object.assign(element("button", ""), { ariaPressed: String(chosen[index] === place), onclick: () => takePart(index, place) });
      if (key < MOST_KEYS) button.append(element("kbd", "", (button.dataset.key = key += 1)));
      button.append(said);
      return button;
    });
    body.append(line(part.title, cells, differs ? "differs" : ""));
  }
}
