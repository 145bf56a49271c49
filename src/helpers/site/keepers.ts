/** Asks the keepers of a site's other versions for a file that this one lacks. */
import http, { type IncomingMessage } from "node:http";
import { KEEPER_HEADER, KEEPER_HOST, KEEPER_PLACES, keeperPrefix } from "../../contracts/sites";

const PASSED = ["range", "if-range", "if-match", "if-none-match"];

/** It is "unknown" if a keeper that failed may have the file. */
export type Kept = IncomingMessage | "missing" | "unknown";

/** `path` is encoded. */
export function askKeepers(routerUrl: string, request: IncomingMessage, path: string): Promise<Kept> {
  // The router sets this, whatever a caller sends.
  const uid = String(request.headers["x-fission-function-uid"]);
  if (!/^[\da-f-]{36}$/.test(uid)) return Promise.resolve("missing");
  const headers = {
    ...Object.fromEntries(Object.entries(request.headers).filter(([name]) => PASSED.includes(name))),
    // Without it the router asks for gzip and unpacks the answer.
    "accept-encoding": request.headers["accept-encoding"] ?? "identity",
    host: KEEPER_HOST,
    [KEEPER_HEADER]: "1",
  };
  const ask = (place: number): Promise<IncomingMessage | undefined> =>
    new Promise((resolve) =>
      http
        .request(routerUrl + keeperPrefix(uid, place) + path, { method: request.method, headers }, resolve)
        .on("error", () => resolve(undefined))
        .end(),
    );

  // All at once, since each may need a pod. None is hung up on early, or Fission would give up starting it.
  return new Promise((resolve) => {
    let isFound = false;
    const failures = KEEPER_PLACES.map(async (place) => {
      const answer = await ask(place);
      // Where a place is empty, another route may answer for it.
      if (answer?.headers[KEEPER_HEADER] && !isFound) {
        isFound = true;
        resolve(answer);
      } else answer?.destroy();
      return !answer || answer.statusCode! >= 500;
    });
    void Promise.all(failures).then((each) => resolve(each.includes(true) ? "unknown" : "missing"));
  });
}
