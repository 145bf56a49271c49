import http from "node:http";
import type { Invocation } from "../../cluster/invocations";
import { listen, sendJson, sendText, urlOf, type Listener } from "../servers";

const KEPT_INVOCATIONS = 500;

/** The latest calls through the router, newest first, for the console. Fission has no such list. */
export class Invocations {
  private readonly latest: Invocation[] = [];

  record(invocation: Invocation): void {
    if (this.latest.unshift(invocation) > KEPT_INVOCATIONS) this.latest.pop();
  }

  listen(): Promise<Listener> {
    const server = http.createServer((request, response) => {
      if (urlOf(request).pathname === "/invocations") sendJson(response, 200, this.latest);
      else sendText(response, 404, "404 page not found\n");
    });
    return listen(server);
  }
}
