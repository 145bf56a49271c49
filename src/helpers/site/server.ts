/** Decides what answers a request to a site. */
import http, { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { lookup } from "mime-types";
import { INDEX_PAGE, KEEPER_HEADER, type SiteListing, type SiteSettings } from "../../contracts/sites";
import { encodePath, sendFile, type SiteFile } from "./files";
import { guessHashed, type Hashed, hashedBy } from "./hashed";
import { askKeepers } from "./keepers";

const LONGEST_PATH = 4096;

/** The router adds its own to the rest. */
const OF_A_FILE = /^(content-(type|length|encoding|range)|accept-ranges|cache-control|etag)$/;

/** The file may be there after the next deploy, so no cache may remember this. */
function refuse(response: ServerResponse, status: number, headers: object = {}): void {
  response
    .writeHead(status, { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store", ...headers })
    .end(STATUS_CODES[status]);
}

/** With no slash at its start. macOS may store an accented name in another form than a page links to. */
function decode(path: string): string | undefined {
  try {
    return decodeURIComponent(path).normalize().slice(1);
  } catch {
    return undefined;
  }
}

/** `/users/ada.lovelace` is one, if a browser navigates to it. `/app.js` never is. */
function isDeepLink({ headers }: IncomingMessage, path: string): boolean {
  const extension = path.endsWith("/") ? "" : extname(path);
  return (
    !extension || (/text\/html/.test(headers.accept ?? "") && (!lookup(extension) || /@[^/]*\.(com|org)$/.test(path)))
  );
}

/** Where to go if the caller's own URL lacks its last slash, which a page's relative links need. */
function folderUrl({ url = "", headers }: IncomingMessage): string | undefined {
  const [, name, query] = /([^/?]*)(\?.*)?$/.exec(
    String(headers["x-fission-full-url"] ?? headers["x-forwarded-uri"] ?? url).replace(/^[^?]*\//, ""),
  )!;
  return name ? `./${name}/${query ?? ""}` : undefined;
}

class Site {
  private readonly files: ReadonlyMap<string, SiteFile>;
  private readonly hashed: (path: string) => Hashed;

  constructor(
    private readonly root: string,
    listing: SiteListing,
    private readonly settings: SiteSettings,
  ) {
    this.files = new Map(listing.files.map(([path, hash]) => [path.normalize(), { path, hash }]));
    this.hashed = hashedBy(listing.hashed);
  }

  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== "GET" && request.method !== "HEAD") return refuse(response, 405, { allow: "GET, HEAD" });
    const path = decode(request.url!.split("?")[0]!);
    if (path === undefined) return refuse(response, 400);
    if (path.length > LONGEST_PATH) return refuse(response, 414);
    if (/(^|\/)\.|^\/|\/\/|[\\\0]/.test(path)) return refuse(response, 404);
    const send = (name: string): void =>
      sendFile(request, response, this.root, this.files.get(name)!, this.hashed(name) === "surely");

    if (request.headers[KEEPER_HEADER]) {
      if (!this.files.has(path) || this.hashed(path) === "no") return refuse(response, 404);
      response.setHeader(KEEPER_HEADER, "1");
      return send(path);
    }
    const own = [path, `${path}.html`].find((name) => this.files.has(name));
    if (own) return send(own);
    const index = path.replace(/[^/]$/, "$&/") + INDEX_PAGE;
    if (this.files.has(index)) {
      const location = path.endsWith("/") ? undefined : folderUrl(request);
      return location ? refuse(response, 302, { location }) : send(index);
    }
    // Another version may have had other patterns.
    const mayBeKept = this.hashed(path) !== "no" || guessHashed(path) !== "no";
    const kept = mayBeKept ? await askKeepers(this.settings.ROUTER_URL, request, encodePath(path)) : "missing";
    if (kept === "unknown") return refuse(response, 503, { "retry-after": "1" });
    if (kept !== "missing") {
      const headers = Object.entries(kept.headers).filter(([name]) => OF_A_FILE.test(name));
      response.writeHead(kept.statusCode!, { ...Object.fromEntries(headers), vary: "Accept-Encoding" });
      // If either side hangs up, the other sees that.
      return pipeline(kept, response).catch(() => {});
    }
    const isPage = this.settings.IS_SPA && !mayBeKept && isDeepLink(request, path);
    return isPage ? send(INDEX_PAGE) : refuse(response, 404);
  }
}

export function siteServer(root: string, listing: SiteListing, settings: SiteSettings): http.Server {
  const site = new Site(root, listing, settings);
  return http.createServer((request, response) => {
    site.answer(request, response).catch((error: unknown) => {
      console.error(error);
      if (response.headersSent) response.destroy();
      else refuse(response, 500);
    });
  });
}
