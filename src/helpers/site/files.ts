/** Sends one of a site's files, with its type, its ETag, compression and ranges. */
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname } from "node:path";
import compression from "compression";
import { contentType } from "mime-types";
import send from "send";

type Middleware = (request: IncomingMessage, response: ServerResponse, next: () => void) => void;

const compress = compression({ filter: (_, { statusCode }) => statusCode === 200 }) as Middleware;
const isCompressible = compression.filter as (request: IncomingMessage, response: ServerResponse) => boolean;

export interface SiteFile {
  /** As it is on disk, under the site's root. */
  readonly path: string;
  readonly hash: string;
}

export function encodePath(path: string): string {
  return `/${path.split("/").map(encodeURIComponent).join("/")}`;
}

export function sendFile(
  request: IncomingMessage,
  response: ServerResponse,
  root: string,
  { path, hash }: SiteFile,
  isImmutable: boolean,
): void {
  response.setHeader("content-type", contentType(extname(path)) || "application/octet-stream");
  response.setHeader("cache-control", isImmutable ? "max-age=31536000, immutable" : "no-cache");
  const varies = isCompressible(request, response);
  if (varies) response.setHeader("vary", "Accept-Encoding");
  // A range counts the file's own bytes, and only those may have a strong tag.
  const { range, "accept-encoding": encodings = "" } = request.headers;
  const mayCompress = varies && !range && /br|gzip|deflate|\*/i.test(String(encodings));
  response.setHeader("etag", `${mayCompress ? "W/" : ""}"${hash}"`);

  const stream = (): void => {
    // A zip gives every file the same time.
    send(request, encodePath(path), { root, index: false, lastModified: false })
      .on("error", ({ status = 500, headers }: { status?: number; headers?: Record<string, string> }) => {
        if (response.headersSent) return void response.destroy();
        for (const name of ["content-type", "etag"]) response.removeHeader(name);
        response.writeHead(status, { ...headers, "cache-control": "no-store" }).end();
      })
      .pipe(response);
  };
  if (mayCompress) compress(request, response, stream);
  else stream();
}
