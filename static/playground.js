// Previewing, Live, sharing and saving examples.

import { copy, textOf, toast } from "./clipboard.js";
import { fields, fill, fillAll, givenValues } from "./fields.js";
import { suggestFor } from "./suggestions.js";

const LIVE_DELAY_MS = 250;

const form = document.querySelector("#arguments");
const preview = document.querySelector("#preview");
const commands = document.querySelector("#commands");
const live = document.querySelector("#live");
const saveExample = document.querySelector("#save-example");
const liveKey = `live:${form.dataset.server}`;

let liveTimer;
let hasCounted = false; // a preview on this page has reached the usage figures
let isCurrent = false; // the preview shows what is in the form now
let copyWhenRendered = null; // the button that is waiting for a preview
let view = "view-messages";

function previewLive() {
  const isComplete = fields.every((field) => !field.required || field.value.trim());
  if (live.checked && isComplete) htmx.trigger(form, "live");
}

function fillFromLink() {
  if (!location.hash.includes("=")) return;
  fillAll(new URLSearchParams(location.hash.slice(1)));
  clearTimeout(liveTimer); // whoever made the link does not get to run the prompt
}

function copyRendered(button) {
  if (isCurrent) return copy(textOf("#result [data-text]"), button);
  copyWhenRendered = form.checkValidity() ? button : null;
  form.requestSubmit();
}

function onPreviewShown() {
  const hasResult = Boolean(preview.querySelector("#result"));
  isCurrent = hasResult;
  hasCounted ||= hasResult;
  document.getElementById(view)?.click();
  htmx.trigger(commands, "outdated");
  if (preview.querySelector("#question")) {
    if (!(live.checked && form.contains(document.activeElement))) {
      preview.querySelector("#question :is(input:not([type=hidden]), select, a, button)").focus();
    }
    return;
  }
  if (hasResult && copyWhenRendered) copyRendered(copyWhenRendered);
  copyWhenRendered = null;
}

form.addEventListener("input", ({ target }) => {
  if (target === live) localStorage.setItem(liveKey, live.checked);
  if (saveExample?.contains(target)) return;
  isCurrent = false;
  clearTimeout(liveTimer);
  liveTimer = setTimeout(previewLive, LIVE_DELAY_MS);
});

form.addEventListener("submit", () => clearTimeout(liveTimer));

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  if (event.target.name === "example-name") saveExample.querySelector("button").click();
  else if (event.ctrlKey || event.metaKey) form.requestSubmit();
  else return;
  event.preventDefault();
});

form.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.sourceEvent.type === "live" && hasCounted) ctx.request.body.set("repeat", "1");
});

saveExample?.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response.status !== 200) return;
  saveExample.open = false;
  saveExample.querySelector("input").value = "";
  saveExample.querySelector("summary").focus();
  toast("Example saved");
});

preview.addEventListener("htmx:after:settle", onPreviewShown);
preview.addEventListener("change", ({ target }) => {
  if (target.name === "view") view = target.id;
});

commands.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy-rendered]");
  if (button) copyRendered(button);
});

document.querySelector("#share").addEventListener("click", ({ currentTarget }) => {
  const link = new URL(location.pathname, location.origin);
  link.hash = new URLSearchParams(givenValues());
  copy(link.href, currentTarget, link.hash ? "Copied a link that holds these values" : "Copied the link");
});

for (const field of fields) {
  const context = () => Object.fromEntries(givenValues(fields.filter((other) => other !== field)));
  suggestFor(field, form.dataset.complete, { context, fill: (value) => fill(field, value) });
}

// htmx has attached its listeners by the time that the page has loaded.
addEventListener("load", () => {
  live.checked = JSON.parse(localStorage.getItem(liveKey)) ?? "liveByDefault" in form.dataset;
  if (location.hash.includes("=")) fillFromLink();
  else if (!fields.length || location.search.includes("example=")) previewLive();
});
addEventListener("hashchange", fillFromLink);
