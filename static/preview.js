// The preview: asking for it, Live, and knowing whether it still matches the form.

import { copy, textOf, toast } from "./clipboard.js";
import { fields, form, snapshot } from "./fields.js";

const LIVE_DELAY_MS = 250;

const preview = document.querySelector("#preview");
const announcement = document.querySelector("#preview-status");
const live = document.querySelector("#live");
const liveKey = `live:${form.dataset.server}`;

let liveTimer;
let asked = null; // the values of the newest request, which has cancelled all earlier ones
let shown = null; // the values behind the result on the page
let held = null; // values that Live must not send
let isLiveRequest = false;
let hasCounted = false; // a preview from this page is in the usage figures
let waitingToCopy = null; // the button that asked for a preview
let view = "view-messages";

function canPreviewLive() {
  return live.checked && snapshot() !== held && fields.every((field) => !field.required || field.value.trim());
}

export function previewLive() {
  if (canPreviewLive()) htmx.trigger(form, "live");
}

/** Keeps Live from sending what is in the form now, until the person changes it. */
export function holdLive() {
  held = snapshot();
  markOutdated();
}

/** Copies the text for the values in the form now, rendering it first if need be. */
export function copyRendered(button) {
  if (shown !== snapshot()) {
    if (form.checkValidity()) waitingToCopy = button;
    return form.requestSubmit();
  }
  const source = document.querySelector("#copy-text")?.dataset;
  if (source) copy(textOf(source.copyFrom), button, source.confirmation);
  else toast("This preview has no text to copy.", { failed: true });
}

/** A legacy server keeps its call open for an answer, and only so many can wait at once. */
function cancelOpenQuestion() {
  const question = preview.querySelector("#question[data-keeps-call-open]");
  if (!question) return;
  delete question.dataset.keepsCallOpen;
  const body = new URLSearchParams(new FormData(question));
  body.set("action", "cancel");
  body.set("repeat", "1");
  const keepalive = String(body).length < 60_000; // browsers refuse more
  fetch(question.getAttribute("action"), { method: "POST", body, keepalive }).catch(() => {});
}

function markOutdated() {
  preview.classList.toggle("outdated", shown !== snapshot() && !canPreviewLive());
}

function directAttention() {
  const isTyping = isLiveRequest && form.contains(document.activeElement);
  if (isTyping) return;
  if (preview.querySelector("#question")) {
    (preview.querySelector("#question :is(input:not([type=hidden]), select)") ?? preview).focus();
  } else if (!isLiveRequest) {
    if (document.activeElement === document.body) preview.focus({ preventScroll: true });
    const isOutOfSight = preview.getBoundingClientRect().top > innerHeight - 100;
    if (isOutOfSight && !waitingToCopy) preview.scrollIntoView();
  }
}

function onShown() {
  const figures = preview.querySelector("#result-figures");
  shown = figures ? asked : null;
  if (figures) document.getElementById(view).checked = true;
  announcement.textContent = figures && !isLiveRequest ? `Preview ready: ${figures.textContent}` : "";
  markOutdated();
  directAttention();
  htmx.trigger("#commands", "outdated");
  if (preview.querySelector("#question")) return;
  if (figures && waitingToCopy) copyRendered(waitingToCopy);
  waitingToCopy = null;
}

function onValuesChanged() {
  waitingToCopy = null;
  markOutdated();
  clearTimeout(liveTimer);
  liveTimer = setTimeout(previewLive, LIVE_DELAY_MS);
}

live.checked = JSON.parse(localStorage.getItem(liveKey)) ?? "liveByDefault" in form.dataset;
live.addEventListener("input", () => {
  localStorage.setItem(liveKey, live.checked);
  held = null;
  onValuesChanged();
});

form.addEventListener("input", ({ target }) => target.closest(".argument") && onValuesChanged());

// A request counts as it leaves, since the server finishes even one that a newer one replaces.
form.addEventListener("htmx:config:request", ({ target, detail: { ctx } }) => {
  if (target !== form) return;
  clearTimeout(liveTimer);
  cancelOpenQuestion();
  asked = snapshot();
  isLiveRequest = ctx.sourceEvent.type === "live";
  if (isLiveRequest && hasCounted) ctx.request.body.set("repeat", "1");
  hasCounted = true;
});
form.addEventListener("htmx:response:error", ({ target, detail: { ctx } }) => {
  if (target === form && !ctx.request.body.has("repeat")) hasCounted = false;
});

addEventListener("pagehide", cancelOpenQuestion);

preview.addEventListener("submit", () => (isLiveRequest = false));
preview.addEventListener("htmx:after:settle", onShown);
preview.addEventListener("change", ({ target }) => {
  if (target.name === "view") view = target.id;
});
