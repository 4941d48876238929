import { token } from "./api.js";
import { h } from "./dom.js";
import { action } from "./feedback.js";

export function signInView(reason, proceed) {
  const input = h("input", { type: "password", required: true, autocomplete: "off", pattern: "[ -~]+" });
  const onsubmit = action(() => {
    token.set(input.value.trim());
    return proceed();
  });
  return h(
    "form.panel.sign-in",
    { onsubmit },
    h("img", { src: "console/icon.svg", alt: "" }),
    h("h1", "Sign in to fumehood"),
    h("p.muted", "Use the token that ", h("code", "fumehood serve"), " named at its start, or the one that your operator gave you. It stays in this tab."),
    h("label", "Token", input),
    reason && h("p.failure", { role: "alert" }, reason),
    h("button.primary", "Sign in"),
  );
}
