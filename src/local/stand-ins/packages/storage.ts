import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { copyFile, mkdir, readdir, stat } from "node:fs/promises";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import busboy from "busboy";
import { sha256Hex } from "../../../base/bytes";
import { listen } from "../../../base/loopback";
import { ARCHIVE_PATH } from "../../../fission/components/services";
import { STORAGE_LIMIT_BYTES } from "../../../fission/limits";
import type { Context } from "../../context";
import { remove } from "../../folder";
import { handling, NOT_FOUND, sendJson, sendText, urlOf } from "../../servers";
import { verifierOf } from "../signatures";

/** Fission's ids are paths, so a client that forgets to escape one fails here too. */
const ID_PREFIX = "/fission/fission-functions/";

export interface PruneOptions {
  /** @default one hour */
  readonly pruneIntervalMs?: number;
  /** How old an archive that no Package refers to must be before it is pruned. @default one minute */
  readonly pruneMinimumAgeMs?: number;
}

/** Fission's storage service and its pruner. */
export class Storage {
  private readonly directory: string;

  constructor(
    private readonly context: Context,
    private readonly options: PruneOptions,
  ) {
    this.directory = path.join(context.folder.directory, "archives");
  }

  /** Returns the port. */
  async start(): Promise<number> {
    const { store, onStop } = this.context;
    await mkdir(this.directory, { recursive: true });
    const listener = await listen(http.createServer(handling((request, response) => this.serve(request, response))));
    const prune = (): void => void this.prune().catch((error: unknown) => store.report("Pruning archives", error));
    const pruner = setInterval(prune, this.options.pruneIntervalMs ?? 3_600_000);
    onStop(() => clearInterval(pruner));
    onStop(() => listener.close());
    return listener.port;
  }

  /** Stores a copy of `file`, and returns its id. */
  async add(file: string): Promise<string> {
    const name = randomUUID();
    await copyFile(file, path.join(this.directory, name));
    return ID_PREFIX + name;
  }

  fileOf(id: string): string | undefined {
    const file = path.join(this.directory, path.basename(id));
    return /^[\da-f-]{36}$/.test(id.replace(ID_PREFIX, "")) && existsSync(file) ? file : undefined;
  }

  /** Deletes the old archives that no Package refers to. Returns their ids. */
  async prune(): Promise<string[]> {
    const names = await readdir(this.directory);
    const packages = await this.context.api.list("Package");
    const urls = packages.flatMap(({ spec }) => [spec.source?.url ?? "", spec.deployment?.url ?? ""]);
    const referenced = new Set(urls.map((url) => new URLSearchParams(url.split("?")[1]).get("id")));
    const pruned: string[] = [];
    for (const name of names.filter((each) => !referenced.has(ID_PREFIX + each))) {
      const file = path.join(this.directory, name);
      if (Date.now() - Math.floor((await stat(file)).mtimeMs) < (this.options.pruneMinimumAgeMs ?? 60_000)) continue;
      await remove(file);
      pruned.push(ID_PREFIX + name);
    }
    return pruned;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = urlOf(request);
    if (pathname === "/healthz") return sendText(response, 200);
    if (pathname !== ARCHIVE_PATH) return sendText(response, 404, NOT_FOUND);
    if (request.method === "POST") return this.upload(request, response);
    if (!verifierOf(this.context, "storagesvc", request)(sha256Hex(""))) return sendText(response, 401);
    if (!["GET", "HEAD", "DELETE"].includes(request.method!)) return sendText(response, 405);

    const id = searchParams.get("id");
    if (id === null && request.method === "GET") {
      return sendJson(
        response,
        200,
        (await readdir(this.directory)).map((name) => ID_PREFIX + name),
      );
    }
    const file = this.fileOf(id ?? "");
    if (!file) return sendText(response, 404, "Error retrieving item: not found\n");
    if (request.method === "GET") return pipeline(createReadStream(file), response);
    if (request.method === "DELETE") await remove(file);
    sendText(response, 200);
  }

  private async upload(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (Number(request.headers["content-length"]) > STORAGE_LIMIT_BYTES) return sendText(response, 413);
    const body = path.join(this.context.folder.scratch, `upload-${randomUUID()}`);
    const archive = `${body}.archive`;
    const isAuthentic = verifierOf(this.context, "storagesvc", request);
    try {
      const hash = createHash("sha256");
      let size = 0;
      async function* measure(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
        for await (const chunk of chunks) {
          size += chunk.length;
          hash.update(chunk);
          if (size <= STORAGE_LIMIT_BYTES) yield chunk;
        }
      }
      await pipeline(request, measure, createWriteStream(body));
      if (size > STORAGE_LIMIT_BYTES) return sendText(response, 413);
      if (!isAuthentic(hash.digest("hex"))) return sendText(response, 401);

      const isParsed = await extractUpload(request, body, archive).then(
        () => true,
        () => false,
      );
      if (!isParsed) return sendText(response, 400, "failed to parse request\n");
      if (!existsSync(archive)) return sendText(response, 400, "missing upload file\n");
      if (!/^\d+$/.test(String(request.headers["x-file-size"]))) {
        return sendText(response, 400, "missing or bad X-File-Size header\n");
      }
      sendJson(response, 200, { id: await this.add(archive) });
    } finally {
      await Promise.all([remove(body), remove(archive)]);
    }
  }
}

/** Writes the form's `uploadfile` part to `target`. */
async function extractUpload({ headers }: IncomingMessage, body: string, target: string): Promise<void> {
  const form = busboy({ headers });
  let written: Promise<void> | undefined;
  form.on("file", (field, stream) => {
    if (field !== "uploadfile" || written) return void stream.resume();
    written = pipeline(stream, createWriteStream(target));
    // A form that breaks off fails both pipelines, and the outer one reports it.
    written.catch(() => {});
  });
  await pipeline(createReadStream(body), form);
  await written;
}
