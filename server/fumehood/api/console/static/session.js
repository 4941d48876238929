// One session: its gauges, states, cells and files.

import { download, get, sessionPath } from "./api.js";
import { History } from "./cells.js";
import { closeButton, interruptButton, isGone } from "./controls.js";
import { badge, fill, h, heading } from "./dom.js";
import { editor } from "./editor.js";
import { button, poll } from "./feedback.js";
import { filesPanel } from "./files.js";
import { moment } from "./format.js";
import { Gauges } from "./gauges.js";
import { stateGraph } from "./graph.js";

export async function sessionView({ me, item: id, signal: leaving }) {
  const ended = new AbortController();
  const signal = AbortSignal.any([leaving, ended.signal]);
  const path = sessionPath(id);
  const [first, graph] = await Promise.all([get(path, signal), stateGraph(signal)]);
  const mine = first.user_id === me.user_id;
  const [status, notice, gauges] = [h("span"), h("p.notice", { hidden: true }), new Gauges()];
  const interrupt = interruptButton(id);
  const files = filesPanel(path, mine, signal);
  const history = new History(path, signal, (result) => {
    if (result?.changed_files.length) files.list();
    refresh();
  });
  const tile = (name, gauge) => h("div.panel.tile", h("span.muted", name), gauge.element);
  const about = `${first.user_id ?? "No owner"} · ${first.backend} · started ${moment(first.created_at)}`;
  const actions = [
    button("Export notebook", () => download(`${path}/notebook`, `${id}.ipynb`)),
    interrupt,
    closeButton(id, () => (location.hash = "#/sessions")),
  ];
  const box = mine ? editor(path, () => refresh()) : h("p.empty", "Only its owner can run code in this session.");
  const page = h(
    "div.stack",
    heading([h("span.mono", id), status], about, actions),
    notice,
    h("div.tiles", tile("Memory", gauges.memory), tile("CPU", gauges.cpu), tile("Disk", gauges.disk), tile("Processes", gauges.processes)),
    graph.element,
    h("div.columns", h("div.stack", history.element, box), files.element),
  );

  const watch = (work) => () =>
    work().catch((error) => {
      if (!isGone(error)) throw error;
      ended.abort();
      fill(status, badge("ended"));
      fill(notice, "This session has ended.").hidden = false;
      for (const control of page.querySelectorAll("button, input, select")) control.disabled = true;
    });
  let latest = first;
  const refresh = poll(watch(async () => {
    latest = await get(path, signal);
    fill(status, badge(latest.status));
    fill(notice, latest.notice).hidden = !latest.notice;
    interrupt.disabled = latest.status !== "busy";
    graph.light(latest.states);
    await history.update();
  }), 1, signal);
  // Apart, so that a sandbox that is slow to give its figures does not hold up its cells.
  poll(watch(() => gauges.read(latest, signal)), 2, signal);
  if (first.status !== "parked") files.list();
  return page;
}
