import { byId } from "./dom.js";
import { wasRedirected } from "./redirects.js";

const form = byId("guidelines-form");
let unsaved = "unsaved" in form.dataset;

form.addEventListener("input", () => (unsaved = true));
form.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

// Once the login has expired, the preview is redirected to sign-in, and so would Publish be, with the text lost.
form.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const signedOut = wasRedirected(detail);
  byId("signed-out").hidden = !signedOut;
  if (signedOut) detail.shouldSwap = false;
});
