// A person's browser goes straight on. A link previewer only fetches the page, which leaves the link unused.
const form = document.getElementById("sign-in-link");
form.querySelector("button").disabled = true;
form.submit();
