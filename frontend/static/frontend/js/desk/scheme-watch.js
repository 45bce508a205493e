// A page speaks one version of the scheme, and the server carries its answers over to a newer one. Old and new names
// must never mix in one answer, so the page takes nothing more from the server, and loads again once all is sent.
import { byId } from "../dom.js";

const RELOADED = "samsvar:scheme-changed";

export class SchemeWatch {
  constructor(desk) {
    this.version = desk.config.schemeVersion;
    const { outbox } = desk;
    this.isOutdated = outbox.waiting.some(({ change }) => change.state && change.scheme_version < this.version);
    // Such answers would be shown under their old names, and must not be edited.
    byId("work").inert = this.isOutdated;
    byId("scheme-changed").hidden = !sessionStorage.getItem(RELOADED);
    sessionStorage.removeItem(RELOADED);
    outbox.addEventListener("added", ({ detail }) => detail.state === "submitted" && setTimeout(() => (byId("scheme-changed").hidden = true), 8000));
    outbox.addEventListener("update", () => {
      if (!this.isOutdated || outbox.waiting.length || this.isLeaving) return;
      this.isLeaving = true;
      // Leaving saves what is on screen, as it always does.
      sessionStorage.setItem(RELOADED, "1");
      location.reload();
    });
  }

  accepts(reply) {
    this.isOutdated ||= reply.scheme_version !== this.version;
    return !this.isOutdated;
  }
}
