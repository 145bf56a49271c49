import { createHash, randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { sha256Hex } from "../../base/bytes";
import { messageOf, UserError } from "../../base/user-error";
import { ARCHIVE_PATH, STORAGE_LABELS, STORAGE_PORT } from "../../fission/components/services";
import { DEFAULTS } from "../../fission/defaults";
import { STORAGE_LIMIT_BYTES } from "../../fission/limits";
import type { Cluster } from "../api/client";
import { ClusterError, ignoring } from "../api/errors";
import { type HttpRequest, readUpTo, send } from "../api/http";
import type { Pod } from "../api/objects";
import { findReadyPod, type Forward, forwardToPod } from "../api/port-forward";
import { loadSigner } from "./signer";

/** The service is silent while it copies a large upload to its backend. */
const TIMEOUT_MS = 120_000;

export interface StorageOptions {
  /** @default "fission" */
  readonly fissionNamespace?: string;
  /** A namespace whose copy of the master Secret serves when Fission's own is unreadable. */
  readonly namespace?: string;
}

/** Streams a file to the storage service and returns the archive's id. */
export async function upload(
  cluster: Cluster,
  file: string,
  options: StorageOptions & { readonly onProgress?: (sentBytes: number, totalBytes: number) => void } = {},
): Promise<string> {
  const { size } = await stat(file);
  const boundary = randomUUID();
  const head = Buffer.from(
    `--${boundary}\r\nContent-Disposition: form-data; name="uploadfile"; filename="archive.zip"\r\n` +
      "Content-Type: application/octet-stream\r\n\r\n",
  );
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  const length = head.length + size + tail.length;
  if (length > STORAGE_LIMIT_BYTES) {
    throw new UserError(
      `${file} has ${size} bytes, and Fission's storage service takes requests of up to ${STORAGE_LIMIT_BYTES}. Exclude files, or ship the code as an OCI image.`,
    );
  }

  async function* form(onProgress?: (sentBytes: number, totalBytes: number) => void): AsyncIterable<Buffer> {
    yield head;
    const stream = createReadStream(file);
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      yield chunk;
      onProgress?.(stream.bytesRead, size);
    }
    yield tail;
  }

  // The signature covers the body and is sent before it, so the file is read twice.
  const hash = createHash("sha256");
  for await (const chunk of form()) hash.update(chunk);

  const request = {
    method: "POST",
    path: ARCHIVE_PATH,
    headers: {
      "content-type": `multipart/form-data; boundary=${boundary}`,
      "content-length": length,
      "x-file-size": size,
    },
    body: Readable.from(form(options.onProgress), { objectMode: false }),
    bodyHash: hash.digest("hex"),
  };
  return exchange(cluster, options, request, async (response) => ((await json(response)) as { id: string }).id);
}

/** Reads an archive into memory, or gives undefined as soon as it exceeds `maxBytes`. */
export async function download(
  cluster: Cluster,
  id: string,
  options: StorageOptions & { readonly maxBytes?: number } = {},
): Promise<Buffer | undefined> {
  const request = { method: "GET", path: `${ARCHIVE_PATH}?id=${encodeURIComponent(id)}`, bodyHash: sha256Hex("") };
  return exchange(cluster, options, request, async (response) => {
    const { bytes, truncated } = await readUpTo(response, options.maxBytes ?? STORAGE_LIMIT_BYTES);
    return truncated ? undefined : bytes;
  });
}

type StorageRequest = Pick<HttpRequest, "headers" | "body"> & { method: string; path: string; bodyHash: string };

async function exchange<T>(
  cluster: Cluster,
  options: StorageOptions,
  { bodyHash, ...request }: StorageRequest,
  read: (response: IncomingMessage) => Promise<T>,
): Promise<T> {
  const fissionNamespace = options.fissionNamespace ?? DEFAULTS.fissionNamespace;
  const service = await reach(cluster, fissionNamespace);
  try {
    const namespaces = [fissionNamespace, options.namespace ?? fissionNamespace];
    const signer = await loadSigner(cluster, "storagesvc", namespaces, service.pod);
    const signed = signer.headers({ method: request.method, uri: request.path, bodyHash });
    const headers = { ...request.headers, ...signed };
    const response = await send(service.url, { ...request, headers, timeout: TIMEOUT_MS, agent: false });
    if (response.statusCode === 200) return await read(response);
    const detail = (await readUpTo(response, 300)).bytes.toString().trim();
    if (response.statusCode === 401) throw signer.rejection();
    if (response.statusCode === 404) {
      throw new ClusterError(
        "not-found",
        "Fission's storage service no longer has the archive. Deploy the code again.",
      );
    }
    throw new ClusterError("refused", `Fission's storage service answered ${response.statusCode}: ${detail}`);
  } catch (error) {
    throw error instanceof UserError ? error : service.explain(error);
  } finally {
    await service.close();
  }
}

async function reach(cluster: Cluster, namespace: string): Promise<Forward & { readonly pod?: Pod }> {
  const url = process.env.FISSION_STORAGESVC_URL;
  const found = findReadyPod(cluster, { namespace, labelSelector: `application=${STORAGE_LABELS.application}` });
  if (!url) {
    const pod = await found;
    return { ...(await forwardToPod(cluster, pod, STORAGE_PORT)), pod };
  }
  return {
    url,
    // It only names the signing Secret, so the URL serves a user who may not list pods.
    pod: await found.catch(ignoring("forbidden", "no-fission")),
    explain: (error) =>
      new ClusterError("unreachable", `Cannot reach ${url}: ${messageOf(error)}. Check FISSION_STORAGESVC_URL.`),
    close: () => Promise.resolve(),
  };
}
