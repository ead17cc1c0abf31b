// Keeps the draft of a prompt's file until it is saved or discarded.

import { isAfterSignIn, isReturning, keep, recall } from "./storage.js";

const form = document.querySelector("#draft");
const notice = document.querySelector("#restored");
// The revision is kept too, so that a change by someone else is still noticed after a reload.
const fields = ["text", "path", "message", "revision"].map((name) => form.elements[name]).filter(Boolean);
const storedAs = `draft ${location.pathname}${location.search}`;

const store = (wasSent = false) => keep(storedAs, { values: fields.map((field) => field.value), wasSent });

function restore() {
  const draft = recall(storedAs);
  const isPending = draft && (!draft.wasSent || isReturning || isAfterSignIn);
  if (!isPending || draft.values[0] === fields[0].defaultValue) return;
  fields.forEach((field, index) => (field.value = draft.values[index]));
  notice.hidden = draft.wasSent;
  htmx.trigger("#draft-preview", "restored");
}

form.addEventListener("input", () => store());
form.addEventListener("submit", () => store(true));
notice.querySelector("button").addEventListener("click", () => {
  keep(storedAs, null);
  location.reload();
});

if ("unsaved" in form.dataset) store();
else restore();
