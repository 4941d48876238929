// A session's cells. Each is fetched once, and the one that runs is streamed.

import { events, get, post } from "./api.js";
import { badge, fill, h } from "./dom.js";
import { button } from "./feedback.js";
import { duration, moment, terminal } from "./format.js";
import { resultParts } from "./outputs.js";

const PAGE = 20;
const MOST = 1000;
const LIVE_CHARACTERS = 64_000;

class Cell {
  done = false;
  #status = h("span.actions");
  #output = h("div.output");

  constructor(path, { request, created_at, status, result, failure }) {
    this.path = path;
    const source = request.code ?? `${request.tool}(${JSON.stringify(request.arguments ?? {})})`;
    const about = h("span.muted", `${request.language ?? "tool"} · ${moment(created_at)}`);
    this.element = h("article.panel.cell", h("header", about, this.#status), h("pre.source", source), this.#output);
    if (result || failure) this.#finish(result, failure?.message);
    else this.#wait(status);
  }

  #wait(status) {
    fill(this.#status, button("Cancel", () => this.#cancel(), "quiet"), badge(status));
  }

  async #cancel() {
    await post(`${this.path}/cancel`);
    const { result } = await get(this.path);
    if (result) this.#finish(result);
  }

  #finish(result, failure) {
    if (this.done) return;
    this.done = true;
    fill(this.#status, result && h("span.muted", duration(result.duration_ms)), badge(result?.status ?? "failed"));
    fill(this.#output, result ? resultParts(result) : h("pre.failure", failure));
  }

  /** Show output as it comes, and return the result. A stream starts from the beginning. */
  async follow(signal) {
    this.#wait("running");
    const live = h("pre");
    let [text, drawing] = ["", 0];
    const draw = () => {
      drawing = 0;
      if (this.done) return;
      if (!live.isConnected) fill(this.#output, live);
      fill(live, terminal(text)).scrollTop = live.scrollHeight;
    };
    for await (const [name, data] of events(this.path, signal)) {
      if (name === "output") {
        text = (text + data.text).slice(-LIVE_CHARACTERS);
        drawing ||= requestAnimationFrame(draw);
      } else if (name === "result") {
        this.#finish(data);
        return data;
      } else this.#finish(null, data.detail);
    }
  }
}

export class History {
  #cells = new Map();
  #newest = null;
  #following = false;
  #list = h("div.stack");
  #empty = h("p.empty", { hidden: true }, "Nothing has run in this session yet.");
  #earlier = button("Show earlier cells", () => this.#showEarlier());

  constructor(path, signal, finished) {
    Object.assign(this, { path, signal, finished });
    this.#earlier.hidden = true;
    this.element = h("section.stack", { "aria-label": "Cells" }, this.#earlier, this.#empty, this.#list);
  }

  async update() {
    const first = this.#newest === null;
    const ids = await this.#ids(first ? { last: PAGE } : { last: MOST, after: this.#newest });
    const watched = this.loaded;
    if (first) this.#earlier.hidden = ids.length < PAGE;
    for (const id of ids) {
      const info = await this.#fetch(id);
      this.#list.append(this.#add(info));
      this.#newest = id;
      if (watched && info.result) this.finished(info.result);
    }
    this.loaded = true;
    this.#empty.hidden = this.#cells.size > 0;
    this.#followNext();
  }

  async #showEarlier() {
    const last = Math.min(this.#cells.size + PAGE, MOST);
    const ids = await this.#ids({ last });
    const oldest = ids.findIndex((id) => this.#cells.has(id));
    for (const id of ids.slice(0, Math.max(oldest, 0)).reverse()) {
      this.#list.prepend(this.#add(await this.#fetch(id)));
    }
    this.#earlier.hidden = ids.length < last || last === MOST;
  }

  #ids = (query) => get(`console/${this.path}/cells?${new URLSearchParams(query)}`, this.signal);
  #fetch = (id) => get(`${this.path}/executions/${id}`, this.signal);

  #add(info) {
    const cell = Object.assign(new Cell(`${this.path}/executions/${info.id}`, info), { at: info.created_at });
    this.#cells.set(info.id, cell);
    return cell.element;
  }

  // Cells run in order, so one stream is enough, and a browser allows few connections.
  async #followNext() {
    const [cell] = [...this.#cells.values()].filter((each) => !each.done).sort((a, b) => a.at - b.at);
    if (!cell || this.#following) return;
    this.#following = true;
    // The next update takes up a broken stream again, or says why the server cannot be reached.
    const result = await cell.follow(this.signal).catch(() => null);
    this.#following = false;
    if (cell.done) this.finished(result);
  }
}
