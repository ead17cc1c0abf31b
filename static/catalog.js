// The catalog's keys, and narrowing a long list of servers.

const search = document.querySelector("#q");
const results = document.querySelector("#results");

function move(step) {
  const links = [...document.querySelectorAll(".row-title a")];
  const row = document.activeElement.closest(".row");
  const next = links.findIndex((link) => row?.contains(link)) + step;
  (next < 0 ? search : (links[next] ?? links.at(-1)))?.focus();
}

function copyCommand() {
  const row = document.activeElement.closest(".row") ?? document.querySelector(".row");
  row?.querySelector("button.command")?.click();
}

function focusSearch() {
  search.focus();
  search.select();
}

const ARROWS = { ArrowDown: () => move(1), ArrowUp: () => move(-1) };
const KEYS = { ...ARROWS, "/": focusSearch, c: copyCommand };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isTyping = event.target.matches("input, select, textarea");
  const action = (event.target === search ? ARROWS : isTyping ? {} : KEYS)[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

// An arrow key pressed before the answer came means the first of the new rows.
search.form.addEventListener("htmx:before:swap", () => {
  if (!results.contains(document.activeElement)) return;
  search.form.addEventListener("htmx:after:swap", () => move(1), { once: true });
});

function narrowServers() {
  const wanted = document.querySelector("#narrow-servers")?.value.trim().toLowerCase() ?? "";
  for (const item of document.querySelectorAll("#server-facets > [data-name]")) {
    item.hidden = !item.dataset.name.toLowerCase().includes(wanted);
  }
}

for (const type of ["input", "htmx:after:settle"]) document.querySelector("#facets").addEventListener(type, narrowServers);

if (search.value !== search.defaultValue) htmx.trigger(search, "input"); // typed before this script arrived
