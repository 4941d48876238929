// The box in which code is run by hand.

import { post } from "./api.js";
import { h } from "./dom.js";
import { action } from "./feedback.js";

export function editor(path, started) {
  const language = h("select", { "aria-label": "Language" }, h("option", { value: "python" }, "Python"), h("option", { value: "bash" }, "Bash"));
  const run = action(async () => {
    const sent = code.value;
    if (!sent.trim()) return;
    await post(`${path}/executions`, { code: sent, language: language.value });
    if (code.value === sent) code.value = "";
    started();
  });
  const code = h("textarea", {
    "aria-label": "Code",
    placeholder: "Code to run in this session",
    rows: 3,
    spellcheck: "false",
    autocapitalize: "off",
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey || event.shiftKey) && run(event),
  });
  const footer = h("footer", language, h("span.muted", "Ctrl+Enter runs it"), h("button.primary", "Run"));
  return h("form.panel.editor", { onsubmit: run }, code, footer);
}
