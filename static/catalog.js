// The catalog's keys, and narrowing a long list of servers.

const search = document.querySelector("#q");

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

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.narrows) return;
  for (const item of document.querySelector(target.dataset.narrows).children) {
    item.hidden = !item.textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});
