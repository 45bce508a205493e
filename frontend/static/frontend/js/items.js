// The item browser's small comforts. Its links and forms work without them.
import { byId } from "./dom.js";
import { wasRedirected } from "./redirects.js";

byId("tick-all")?.addEventListener("change", ({ target }) => {
  for (const box of document.querySelectorAll(".item > input")) box.checked = target.checked;
});

// Enter would press the form's first button, which is not about the reason.
byId("chosen")?.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());

byId("filters")?.addEventListener("change", ({ target, currentTarget }) => {
  // A label and a cell name classes of the view that they were chosen in.
  if (target.name !== "view") return;
  for (const part of currentTarget.querySelectorAll("[name=cell], [name=label]")) part.value = "";
});

byId("filters")?.addEventListener("formdata", ({ formData }) => {
  for (const name of new Set(formData.keys())) if (!formData.getAll(name).some(Boolean)) formData.delete(name);
});

for (const type of ["htmx:sendError", "htmx:responseError"]) addEventListener(type, () => (byId("stalled").hidden = false));

addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!wasRedirected(detail)) return;
  detail.shouldSwap = false;
  byId("stalled").hidden = false;
});
