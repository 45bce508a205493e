const status = document.getElementById("copied");
const fields = [...document.querySelectorAll("input[data-name]")];

// The clipboard API is missing on plain HTTP, which is how a lab's own network is often served.
function copy(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  status.textContent = copied ? status.dataset.done : status.dataset.failed;
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => {
    const own = button.closest("tr")?.querySelector("input");
    (own ?? fields[0]).select();
    copy(own ? own.value : fields.map((field) => `${field.dataset.name}\t${field.value}`).join("\n"));
  });
}
