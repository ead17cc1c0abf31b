// The prompt page: its keys, shared links and saved examples.

import { copy, toast } from "./clipboard.js";
import "./commands.js";
import { announceChange, fields, fill, fillAll, form, givenValues, isEdited, snapshot } from "./fields.js";
import { holdLive, previewLive } from "./preview.js";
import { suggestFor } from "./suggestions.js";

const MAX_LINK_LENGTH = 1_000_000;

const saveExample = document.querySelector("#save-example");
const isSharedLink = () => location.hash.includes("=");

function fillFromLink() {
  fillAll(new URLSearchParams(location.hash.slice(1)));
  holdLive(); // whoever made the link does not get to run the prompt
}

// Values wait in this browser tab while the person looks at the prompt's history or usage.
function setAside() {
  const values = String(new URLSearchParams(givenValues()));
  if (values.length < MAX_LINK_LENGTH) sessionStorage.setItem(location.pathname, values);
}

function takeUp() {
  const values = sessionStorage.getItem(location.pathname);
  sessionStorage.removeItem(location.pathname);
  if (!values || location.search) return;
  fillAll(new URLSearchParams(values));
  holdLive();
}

function share({ currentTarget }) {
  const link = new URL(location.pathname, location.origin);
  const values = givenValues();
  link.hash = new URLSearchParams(fields.length ? values : { shared: 1 }); // or Live would render it
  if (link.href.length > MAX_LINK_LENGTH) {
    return toast("These values are too long for a link. Save them as an example instead.", { failed: true });
  }
  copy(link.href, currentTarget, values.length ? "Copied a link that holds these values" : "Copied the link");
}

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  if (event.target.name === "example-name") saveExample.querySelector("button").click();
  else if (event.ctrlKey || event.metaKey) form.requestSubmit();
  else return;
  event.preventDefault();
});

saveExample?.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response.status !== 200) return;
  saveExample.open = false;
  saveExample.querySelector("input").value = "";
  saveExample.querySelector("summary").focus();
  toast("Example saved");
});

document.querySelector("#share").addEventListener("click", share);
addEventListener("hashchange", () => isSharedLink() && fillFromLink());

for (const field of form.dataset.complete ? fields : []) {
  const context = () => Object.fromEntries(givenValues(fields.filter((other) => other !== field)));
  suggestFor(field, form.dataset.complete, { context, fill: (value) => fill(field, value) });
}

if (isSharedLink()) fillFromLink();
else if (isEdited()) announceChange(fields[0]); // typed before this script arrived
else if (!fields.length || location.search.includes("example=")) previewLive();
else takeUp();
document.querySelector(".tab-links").addEventListener("click", setAside);

// On Back, the browser puts the earlier values in place late, and fires no event for them.
const atStart = snapshot();
addEventListener("pageshow", () => snapshot() !== atStart && announceChange(fields[0]), { once: true });
