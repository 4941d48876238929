// What can be done to a session, from the list and from its own page.

import { post, request, sessionPath } from "./api.js";
import { button, confirmed } from "./feedback.js";

export const isGone = (error) => error.status === 404 || error.status === 410;

export const interruptButton = (id) => button("Interrupt", () => post(`${sessionPath(id)}/interrupt`));

export const closeButton = (id, closed) =>
  button("Close", async () => {
    if (!(await confirmed(`Close ${id}?`, "Its variables, files and history are deleted.", "Close session"))) return;
    await request(sessionPath(id), { method: "DELETE" });
    closed();
  }, "danger");
