// A form that is on its way is not sent again.

const SECONDS_TO_WAIT = 10; // after which a page that is still here was stopped while loading

const sentAt = new WeakMap();
const running = new WeakSet();

// The second half of a double click may land on whatever the first half brought.
addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail < 2 || button?.type !== "submit" || button.form?.getAttribute("method") !== "post") return;
  event.preventDefault();
  event.stopPropagation();
}, true);

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  const earlier = sentAt.get(form);
  if (earlier?.by === event.submitter && event.timeStamp - earlier.time < SECONDS_TO_WAIT * 1000) return event.preventDefault();
  sentAt.set(form, { by: event.submitter, time: event.timeStamp });
  event.submitter?.setAttribute("aria-busy", "true");
  setTimeout(() => event.submitter?.removeAttribute("aria-busy"), SECONDS_TO_WAIT * 1000);
});

// htmx would queue the second request, unless the element says that a newer one replaces it.
const isSingle = ({ request, sourceElement }) => request.method === "POST" && sourceElement.getAttribute("hx-sync") !== "this:replace";

addEventListener("htmx:config:request", (event) => {
  if (!isSingle(event.detail.ctx) || !running.has(event.detail.ctx.sourceElement)) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
addEventListener("htmx:before:request", ({ detail: { ctx } }) => running.add(ctx.sourceElement));
addEventListener("htmx:finally:request", ({ detail: { ctx } }) => running.delete(ctx.sourceElement));
