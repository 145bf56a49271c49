/** Keeps other users of this computer, and other sites in its browser, away from the cluster's credential. */
import { timingSafeEqual } from "node:crypto";
import type { Request, RequestHandler } from "express";
import { sha256Hex } from "../base/bytes";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  // The token is in the URL. `no-referrer` would also blank the Origin of the console's own forms.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

export function guard(token: string): RequestHandler {
  return (request, response, next) => {
    response.set(HEADERS);
    const refusal = refusalOf(request, token);
    if (refusal) response.status(403).type("text").send(`${refusal} Open the URL that cdktf-fission printed.\n`);
    else next();
  };
}

function refusalOf(request: Request, token: string): string | undefined {
  const { host = "", origin } = request.headers;
  // Any other name could be a site that resolves to this computer. The port may be a tunnel's.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host)) return "The console answers to 127.0.0.1 and localhost only.";
  if (origin !== undefined && origin !== `http://${host}`) return "The console takes no requests from other sites.";
  const given = request.path.split("/")[1] ?? "";
  const matches = timingSafeEqual(Buffer.from(sha256Hex(given)), Buffer.from(sha256Hex(token)));
  return matches ? undefined : "The token is missing or wrong.";
}
