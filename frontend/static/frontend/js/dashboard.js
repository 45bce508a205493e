// htmx polls for new figures. This keeps the reader's place when they arrive, and says when they cannot.
import { byId } from "./dom.js";
import { wasRedirected } from "./redirects.js";

const live = () => byId("live");
const focusable = () => [...live().querySelectorAll("a, button, summary, [tabindex]")];
const identity = (element) => element.id || element.getAttribute("href") || element.textContent;
const sayStopped = (stopped) => (byId("not-updating").hidden = !stopped);
// As the server writes times, but in the reader's zone.
const TIME_PARTS = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
let place;

function showLocalTimes() {
  for (const time of live().querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString("en-GB", TIME_PARTS);
  }
}

document.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden) event.preventDefault();
});

document.addEventListener("htmx:sendError", () => sayStopped(true));

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const failed = detail.isError || wasRedirected(detail);
  const selection = getSelection();
  sayStopped(failed);
  if (failed || (!selection.isCollapsed && live().contains(selection.anchorNode))) detail.shouldSwap = false;
  place = {
    focus: live().contains(document.activeElement) && identity(document.activeElement),
    open: [...live().querySelectorAll("details[open]")].map((details) => details.id),
    scrolled: [...live().querySelectorAll(".scroll")].map((box) => box.scrollLeft),
    top: scrollY,
  };
});

document.addEventListener("htmx:afterSwap", () => {
  showLocalTimes();
  for (const details of live().querySelectorAll("details")) details.open = place.open.includes(details.id);
  live().querySelectorAll(".scroll").forEach((box, number) => (box.scrollLeft = place.scrolled[number] ?? 0));
  focusable().find((element) => identity(element) === place.focus)?.focus({ preventScroll: true });
  scrollTo({ top: place.top });
});

showLocalTimes();
