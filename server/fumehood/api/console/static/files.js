// A session's workspace. Listing it counts as use and wakes a parked session, so it is not polled.

import { download, get, request } from "./api.js";
import { fill, h, panel } from "./dom.js";
import { button, report } from "./feedback.js";
import { size } from "./format.js";

const MOST_SHOWN = 500;

export function filesPanel(path, writable, signal) {
  const filePath = (name) => `${path}/files/${encodeURIComponent(name)}`;
  const listing = h("div", h("p.empty", "Refresh lists the files, and wakes a parked session."));
  const progress = h("span", { role: "status" });
  let asked = 0;

  const entry = (file) => {
    const save = () => download(filePath(file.path), file.path.split("/").pop());
    return h("li", button(file.path, save, "link"), h("span.muted", size(file.size)));
  };

  async function list() {
    const turn = ++asked;
    try {
      const files = await get(`${path}/files`, signal);
      if (turn !== asked) return;
      fill(
        listing,
        files.length ? h("ul.files", files.slice(0, MOST_SHOWN).map(entry)) : h("p.empty", "The workspace is empty."),
        files.length > MOST_SHOWN && h("p.empty", `And ${files.length - MOST_SHOWN} more.`),
      );
    } catch (error) {
      if (!signal.aborted) fill(listing, h("p.empty", error.message));
    }
  }

  async function upload(files) {
    for (const file of files) {
      fill(progress, `Uploading ${file.name}…`);
      await request(filePath(file.name), { method: "PUT", body: file }).catch(report);
    }
    fill(progress);
    picker.value = "";
    await list();
  }

  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => upload([...picker.files]) });
  const zone = h("div.drop", h("span", "Drop files here, or ", button("choose files", () => picker.click(), "link")), progress, picker);
  const element = panel("Files", button("Refresh", list, "quiet"), listing, writable && zone);
  if (writable) {
    element.addEventListener("dragover", () => zone.classList.add("over"));
    element.addEventListener("dragleave", () => zone.classList.remove("over"));
    element.addEventListener("drop", ({ dataTransfer }) => {
      zone.classList.remove("over");
      const hasFolder = [...dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
      if (hasFolder) report(new Error("A folder cannot be uploaded. Drop its files, or an archive of it."));
      else upload([...dataTransfer.files]);
    });
  }
  return { element, list };
}
