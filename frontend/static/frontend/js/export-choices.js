// Offers only the answers that the chosen format can hold: some take one answer for each text, and votes take all.
const { format, answers } = document.getElementById("export").elements;

function narrow() {
  const { holds } = [...format].find(({ checked }) => checked).dataset;
  for (const option of answers.options) option.disabled = holds === (option.value === "all" ? "one" : "all");
  if (answers.selectedOptions[0].disabled) answers.value = holds === "one" ? "gold" : "all";
}

for (const radio of format) radio.onchange = narrow;
addEventListener("pageshow", narrow);
