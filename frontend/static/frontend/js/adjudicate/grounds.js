// What may go with a ruling: why people differed, and whether it is an example for the guidelines.
import { byId, onTyped } from "../dom.js";

export class Grounds {
  #reasons = [...document.querySelectorAll("[data-reason]")];
  #remark = byId("example-remark");

  constructor(changed) {
    const set = (parts) => {
      this.show({ ...this.fields, ...parts });
      changed();
    };
    const names = ["", ...this.#reasons.map(({ dataset }) => dataset.reason)];
    for (const button of this.#reasons) button.onclick = () => set({ reason: this.reason === button.dataset.reason ? "" : button.dataset.reason });
    byId("next-reason").onclick = () => set({ reason: names[(names.indexOf(this.reason) + 1) % names.length] });
    byId("example").onclick = () => {
      set({ example: !this.example });
      if (this.example) this.#remark.focus();
    };
    this.#remark.onchange = changed;
    onTyped(this.#remark);
  }

  get fields() {
    return { reason: this.reason, example: this.example, remark: this.#remark.value };
  }

  show({ reason = "", example = false, remark = "" }) {
    Object.assign(this, { reason, example });
    for (const button of this.#reasons) button.ariaPressed = String(button.dataset.reason === reason);
    byId("example").ariaPressed = String(example);
    Object.assign(this.#remark, { value: remark, hidden: !example });
  }
}
