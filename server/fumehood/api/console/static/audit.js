// The audit log, newest first.

import { get } from "./api.js";
import { badge, fill, h, heading, table } from "./dom.js";
import { action, button } from "./feedback.js";
import { moment } from "./format.js";

const PAGE = 50;
const FILTERS = { user: "User", session: "Session", kind: "Kind", outcome: "Outcome" };

function details({ name, detail, request_id }) {
  const fields = Object.entries({ ...detail, request_id }).filter(([, value]) => value != null);
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return h(
    "details",
    h("summary.mono", name || "details"),
    h("dl", fields.map(([key, value]) => [h("dt.muted", key), h("dd", h("pre", shown(value)))])),
  );
}

export async function auditView({ signal }) {
  const log = table(["Time", "User", "Session", "Kind", "What", "Outcome"]);
  const empty = h("p.empty", "No entry matches.");
  const older = button("Show older entries", () => load(filters, oldest));
  let filters, oldest;

  async function load(wanted, before) {
    const query = new URLSearchParams({ ...wanted, limit: PAGE, ...(before && { before }) });
    const entries = (await get(`audit?${query}`, signal)).sort((a, b) => b.number - a.number);
    if (!before) fill(log.body);
    for (const each of entries) {
      const session = h("span.mono", each.session_id ?? "–");
      log.body.append(log.row(moment(each.at), each.user_id ?? "–", session, each.kind, details(each), badge(each.outcome)));
    }
    [filters, oldest] = [wanted, entries.at(-1)?.number];
    older.hidden = entries.length < PAGE;
    empty.hidden = log.body.rows.length > 0;
  }

  const chosen = () => [...new FormData(form)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value);
  const form = h(
    "form.filters",
    { onsubmit: action(() => load(Object.fromEntries(chosen()))) },
    Object.entries(FILTERS).map(([name, label]) => h("label", label, h("input", { name, autocapitalize: "off" }))),
    h("button.primary", "Search"),
  );
  await load({});
  return [heading("Audit log", "Who ran what, and how it ended."), h("div.stack", form, h("div.panel.audit", log.element, empty), older)];
}
