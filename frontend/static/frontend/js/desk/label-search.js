// Narrows a long list of label buttons to those that have the typed words. Enter presses the one in hand.
import { byId, focusOn } from "../dom.js";

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export class LabelSearch {
  #field = byId("label-search");
  #found = [];
  #inHand = -1;

  /** `onEmptyEnter` is called for Enter with no label in hand. `home` gets the focus when the field is left. */
  constructor(buttons, onEmptyEnter, home) {
    this.home = home;
    this.entries = buttons.map((button) => {
      const name = fold(button.dataset.label);
      const heading = `${name} ${fold(button.lastElementChild.textContent)}`;
      return { button, name, heading, all: `${heading} ${fold(button.title)}` };
    });
    // Where every label has a key, annotators will want the keys.
    this.keepsFocus = buttons.some((button) => !button.dataset.key);
    byId("find").onclick = () => this.#field.focus();
    this.#field.onfocus = () => (this.keepsFocus = true);
    this.#field.oninput = () => this.#narrow();
    this.#field.onkeydown = (event) => {
      const action = {
        ArrowDown: () => this.#take(Math.min(this.#inHand + 1, this.#found.length - 1)),
        ArrowUp: () => this.#take(Math.max(this.#inHand - 1, 0)),
        Enter: () => event.repeat || (this.#field.value || this.#inHand >= 0 ? this.#found[this.#inHand]?.click() : onEmptyEnter()),
        Escape: () => this.leave(),
      }[event.key];
      if (!action || event.isComposing) return;
      event.preventDefault();
      action();
    };
  }

  /** Ready for the next label. */
  reset() {
    if (this.#field.value || this.#inHand >= 0 || !this.#found.length) {
      this.#field.value = "";
      this.#narrow();
    }
    // On a tablet, focus would raise the keyboard over the text.
    if (this.keepsFocus && !matchMedia("(pointer: coarse)").matches) focusOn(this.#field);
  }

  leave() {
    this.keepsFocus = false;
    this.reset();
    focusOn(this.home);
  }

  /** The whole name comes first, then its start, then the name or title, and last the description. */
  #narrow() {
    const query = fold(this.#field.value).trim();
    const has = (text) => query.split(/\s+/).every((word) => text.includes(word));
    const rank = ({ button, name, heading, all }) =>
      [button.dataset.label === this.#field.value, name === query, name.startsWith(query), has(heading), has(all)].indexOf(true);
    const ranked = this.entries.map((entry) => ({ button: entry.button, rank: rank(entry) })).sort((a, b) => a.rank - b.rank);
    for (const { button, rank } of ranked) button.hidden = rank < 0;
    byId("nothing-found").before(...ranked.map(({ button }) => button));
    this.#found = ranked.filter(({ rank }) => rank >= 0).map(({ button }) => button);
    byId("nothing-found").hidden = this.#found.length > 0;
    byId("nothing-found").parentElement.scrollTop = 0;
    this.#take(query ? 0 : -1);
  }

  #take(place) {
    document.querySelector(".in-hand")?.classList.remove("in-hand");
    this.#inHand = place;
    const button = this.#found[place];
    button?.classList.add("in-hand");
    button?.scrollIntoView({ block: "nearest" });
    byId("found").textContent = this.#found.length ? (button?.dataset.label ?? "") : byId("nothing-found").textContent;
  }
}
