// A ruling on a sentence, built one difference at a time. No DOM. A draft is { value, step, parts } and never changes
// in place: `value` holds what is accepted so far, and `parts` the answers chosen for parts of the present difference.
import { anchorOf, copyOf, toggled, withSpanOf } from "../opinions/model.js";

export const opinionOf = (item, row, place) => item.answers[place].value.opinions?.[row.places[place]];

export const holdersOf = (row) => [...row.places.keys()].filter((place) => row.places[place] !== null);

/** The differences in reading order, and then that of the sentence's label, which has no `places`. */
export function stepsOf(item) {
  const kinds = item.kinds.filter((kind) => kind === "label" || kind === "mark");
  return [...item.rows.filter((row) => row.kinds.length), ...(kinds.length ? [{ kinds }] : [])];
}

const withLabelOf = (value, { label, marks }) => ({ ...value, label, marks });

export function firstDraft(item) {
  const opinions = item.rows.filter((row) => !row.kinds.length).map((row) => copyOf(opinionOf(item, row, 0)));
  const isAgreed = stepsOf(item).every((step) => step.places);
  return { value: withLabelOf({ opinions }, (isAgreed && item.answers[0]?.value) || {}), step: 0, parts: {} };
}

/** Each role, attribute and flag: `of` says what an opinion has there, and `take` copies that from another. */
export function partsOf(scheme) {
  const roles = scheme.roles.map(({ name, title }) => ({
    title,
    role: name,
    of: ({ tokens, spans }) => [tokens[name], spans?.[name]],
    take: (opinion, source) => withSpanOf(opinion, name, source),
  }));
  const attributes = scheme.attributes.map(({ name, title, values, default: usual }) => ({
    title,
    values,
    usual,
    of: (opinion) => opinion.attributes?.[name],
    take: (opinion, source) => ({ ...opinion, attributes: { ...opinion.attributes, [name]: source.attributes?.[name] } }),
  }));
  const flags = scheme.flags.map(({ name, title }) => {
    const of = (opinion) => Boolean(opinion.flags?.includes(name));
    return { title, of, isFlag: true, take: (opinion, source) => (of(opinion) === of(source) ? opinion : { ...opinion, flags: toggled(opinion.flags, name) }) };
  });
  return [...roles, ...attributes, ...flags];
}

export const differsIn = (item, row, part) => new Set(holdersOf(row).map((place) => JSON.stringify(part.of(opinionOf(item, row, place))))).size > 1;

/** Rules on the present difference by following one answer, apart from the chosen parts. With null, neither. */
export function taken(scheme, item, { value, step, parts }, place) {
  const row = stepsOf(item)[step];
  const next = { value, step: step + 1, parts: {} };
  if (!row.places) return { ...next, value: withLabelOf(value, item.answers[place]?.value ?? {}) };
  const start = place !== null && opinionOf(item, row, place);
  if (!start) return next;
  const all = partsOf(scheme);
  const mixed = Object.entries(parts).reduce((opinion, [part, from]) => all[part].take(opinion, opinionOf(item, row, from)), copyOf(start));
  return { ...next, value: { ...value, opinions: [...value.opinions, mixed] } };
}

/** Once every part that differs has been chosen, the difference is ruled on. */
export function withPart(scheme, item, draft, part, place) {
  const row = stepsOf(item)[draft.step];
  const chosen = { ...draft, parts: { ...draft.parts, [part]: place } };
  const isWhole = partsOf(scheme).every((each, index) => index in chosen.parts || !differsIn(item, row, each));
  return isWhole ? taken(scheme, item, chosen, place) : chosen;
}

export function restTaken(scheme, item, draft, place) {
  return stepsOf(item).slice(draft.step).reduce((sofar) => taken(scheme, item, sofar, place), draft);
}

export function inReadingOrder(scheme, value) {
  const start = (opinion) => opinion.tokens[anchorOf(scheme)][0] ?? 0;
  return { ...value, opinions: value.opinions.toSorted((a, b) => start(a) - start(b)) };
}
