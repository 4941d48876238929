// How work reports to the user: errors, questions, and a server that stops answering.

import { h } from "./dom.js";

export function report(error) {
  if (error.name === "AbortError" || error.status === 401) return;
  const alerts = document.getElementById("alerts");
  const dismiss = h("button", { onclick: () => alerts.replaceChildren() }, "Dismiss");
  alerts.replaceChildren(h("div.alert", h("span", error.message), dismiss));
}

/** A listener that shows its failure, and ignores repeats while it works. */
export function action(work) {
  let working = false;
  return async (event) => {
    event?.preventDefault();
    if (working) return;
    working = true;
    try {
      await work(event);
    } catch (error) {
      report(error);
    } finally {
      working = false;
    }
  };
}

export const button = (label, work, kind = "plain") =>
  h(`button.${kind}`, { type: "button", onclick: action(work) }, label);

export function confirmed(question, consequence, verb) {
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("h2", question),
    h("p.muted", consequence),
    h("div.actions", button("Cancel", () => dialog.close()), button(verb, () => dialog.close("yes"), "danger")),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/** Repeat `work` while the tab is visible, slower after a failure. Returns a way to run it now. */
export function poll(work, seconds, signal) {
  const offline = document.getElementById("offline");
  let wake, wanted;
  const now = () => {
    wanted = true;
    wake?.();
  };
  document.addEventListener("visibilitychange", now, { signal });
  signal.addEventListener("abort", () => (offline.hidden = true));
  (async () => {
    for (let failures = 0; !signal.aborted; ) {
      wanted = false;
      try {
        if (!document.hidden) await work();
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        failures += 1;
        offline.textContent = `${error.message} Trying again.`;
      }
      offline.hidden = !failures;
      if (wanted) continue;
      await new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, Math.min(seconds * 2 ** failures, 15) * 1000);
      });
    }
  })();
  return now;
}
