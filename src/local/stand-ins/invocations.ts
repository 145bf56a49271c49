import http from "node:http";
import type { Invocation } from "../../cluster/invocations";
import { listen, type Listener } from "../../loopback";
import { NOT_FOUND, sendJson, sendText, urlOf } from "../servers";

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
      else sendText(response, 404, NOT_FOUND);
    });
    return listen(server);
  }
}
