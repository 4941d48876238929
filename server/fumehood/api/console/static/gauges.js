// A session's use of memory, CPU, disk and processes, against its limits.

import { get, sessionPath } from "./api.js";
import { h } from "./dom.js";
import { bytesOf, size } from "./format.js";

function gauge(name) {
  const [text, level] = [h("span", "–"), h("div")];
  const bar = h("div.meter", { role: "meter", "aria-label": name, "aria-valuenow": 0 }, level);
  const show = (label, share = 0) => {
    const percent = Math.min(share, 1) * 100;
    text.textContent = label;
    level.style.width = `${percent}%`;
    bar.ariaValueNow = Math.round(percent);
    bar.classList.toggle("high", share > 0.85);
  };
  return { element: h("div.gauge", text, bar), show };
}

export class Gauges {
  memory = gauge("Memory");
  cpu = gauge("CPU");
  disk = gauge("Disk");
  processes = gauge("Processes");
  #earlier = null;

  async read({ id, status, limits }, signal) {
    const usage = status === "parked" ? null : await get(`${sessionPath(id)}/usage`, signal);
    const [earlier, at] = [this.#earlier, performance.now() / 1000];
    this.#earlier = usage && { at, seconds: usage.cpu_seconds };
    if (!usage) {
      for (const each of [this.memory, this.cpu, this.disk, this.processes]) each.show("–");
      return;
    }
    for (const name of ["memory", "disk"]) {
      const [used, most] = [usage[`${name}_bytes`], bytesOf(limits[name])];
      this[name].show(`${size(used)} of ${size(most)}`, used / most);
    }
    this.processes.show(`${usage.processes} of ${limits.pids}`, usage.processes / limits.pids);
    if (earlier) {
      const cores = Math.max(usage.cpu_seconds - earlier.seconds, 0) / (at - earlier.at);
      const limit = limits.cpus ? `of ${limits.cpus} ${limits.cpus === 1 ? "core" : "cores"}` : "cores, no limit";
      this.cpu.show(`${cores.toFixed(2)} ${limit}`, cores / (limits.cpus ?? 1));
    }
  }
}
