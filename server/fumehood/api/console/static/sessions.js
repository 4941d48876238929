// The list of sessions. Rows change in place, so that the keyboard's focus stays where it is.

import { get, post, sessionPath } from "./api.js";
import { closeButton, interruptButton, isGone } from "./controls.js";
import { badge, fill, h, heading, table } from "./dom.js";
import { button, poll } from "./feedback.js";
import { ago } from "./format.js";
import { Gauges } from "./gauges.js";

const READINGS_A_ROUND = 8;

export function sessionsView({ me, server, signal }) {
  const list = table(["Session", "Owner", "Status", "Memory", "CPU", "Last used", "Actions"]);
  const empty = h("p.empty", { hidden: true }, "No sessions yet. Start one here, or ", h("a", { href: "#/connect" }, "connect an agent"), ".");
  const rows = new Map();

  function addRow({ id, user_id }) {
    const row = { gauges: new Gauges(), status: h("span"), used: h("span.muted"), interrupt: interruptButton(id), readAt: 0 };
    row.element = list.row(
      h("a.mono", { href: `#/${sessionPath(id)}` }, id),
      user_id ?? "–",
      row.status,
      row.gauges.memory.element,
      row.gauges.cpu.element,
      row.used,
      h("div.actions", row.interrupt, closeButton(id, () => refresh())),
    );
    rows.set(id, row);
    list.body.append(row.element);
    return row;
  }

  // Each reading is a request, so only rows on screen get one, and they take turns.
  async function readUsage() {
    const onScreen = [...rows.values()].filter(({ element }) => {
      const { top, bottom } = element.getBoundingClientRect();
      return bottom >= 0 && top <= innerHeight;
    });
    const due = onScreen.sort((a, b) => a.readAt - b.readAt).slice(0, READINGS_A_ROUND);
    await Promise.all(due.map(async (row) => {
      row.readAt = performance.now();
      await row.gauges.read(row.info, signal).catch((error) => isGone(error) || Promise.reject(error));
    }));
  }

  const refresh = poll(async () => {
    const sessions = await get(me.admin ? "sessions?all=true" : "sessions", signal);
    const ids = new Set(sessions.map((each) => each.id));
    for (const [id, row] of rows) {
      if (!ids.has(id) && rows.delete(id)) row.element.remove();
    }
    for (const info of sessions) {
      const row = Object.assign(rows.get(info.id) ?? addRow(info), { info });
      fill(row.status, badge(info.status));
      fill(row.used, ago(info.used_at));
      row.interrupt.disabled = info.status !== "busy";
    }
    empty.hidden = rows.size > 0;
    await readUsage();
  }, 2, signal);

  const start = button("New session", async () => {
    const { id } = await (await post("sessions")).json();
    location.hash = `#/${sessionPath(id)}`;
  }, "primary");
  const about = `${me.admin ? "Every user's" : "Your"} sandboxes, on ${server.backend}.`;
  return [heading("Sessions", about, start), h("div.panel", list.element, empty)];
}
