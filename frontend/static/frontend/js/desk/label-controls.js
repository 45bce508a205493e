// The buttons of desk/label_controls.html, and what is ticked on them. Their owner gives them `choose(label)`, which
// finishes the text, `done()`, where a text may have several labels, and `ticked(isMark)`.
import { byId } from "../dom.js";

const { LabelSearch } = byId("label-search") ? await import("./label-search.js") : {};

export class LabelControls {
  labelButtons = [...document.querySelectorAll("[data-label]")];
  markButtons = [...document.querySelectorAll("[data-mark]")];
  separator = document.querySelector(".labels").dataset.separator; // only where a text may have several
  noLabel = byId("no-label");
  search = LabelSearch && new LabelSearch(this.labelButtons, () => byId("done")?.click());

  constructor(desk, owner) {
    Object.assign(this, { desk, owner });
    for (const button of this.labelButtons) button.onclick = () => this.press(button.dataset.label);
    for (const button of this.markButtons) button.onclick = () => this.#toggle(this.marks, button.dataset.mark);
    if (!this.separator) return;
    this.noLabel.onclick = () => owner.choose(this.noLabel.value);
    byId("done").onclick = owner.done;
  }

  labelsOf({ label }) {
    if (label === undefined || label === this.noLabel?.value) return [];
    return this.separator ? label.split(this.separator) : [label];
  }

  /** The name of the remark on the first ticked mark that the label cannot have. */
  obstacle(label) {
    const mark = this.desk.config.marks.find(({ name, on }) => this.marks.has(name) && on.length && !on.includes(label));
    return mark && `mark:${mark.name}`;
  }

  press(label) {
    if (this.separator) return this.#toggle(this.labels, label);
    const remark = this.obstacle(label);
    return remark ? this.desk.say(remark) : this.owner.choose(label);
  }

  show(labels, marks) {
    Object.assign(this, { labels: new Set(labels), marks: new Set(marks) });
    for (const button of this.labelButtons) {
      button.ariaPressed = this.labels.has(button.dataset.label);
      button.ariaDisabled = Boolean(this.obstacle(button.dataset.label));
    }
    for (const button of this.markButtons) button.ariaPressed = this.marks.has(button.dataset.mark);
    if (this.separator) byId("chosen").textContent = [...labels].join(", ");
  }

  #toggle(chosen, name) {
    const isMark = chosen === this.marks;
    if (!chosen.delete(name)) chosen.add(name);
    this.show(this.labels, this.marks);
    this.owner.ticked(isMark);
    if (!isMark) this.search?.reset();
  }
}
