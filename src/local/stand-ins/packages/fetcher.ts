import { createWriteStream } from "node:fs";
import { copyFile, mkdir, mkdtemp, rename, writeFile } from "node:fs/promises";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { sha256OfFile } from "../../../base/bytes";
import type { Stored } from "../../../cluster/api/objects";
import { isUsable } from "../../../cluster/deployed/builds";
import { storageId } from "../../../fission/components/services";
import type { ArchiveSpec } from "../../../fission/specs";
import { type Context, FISSION_NAMESPACE } from "../../context";
import { remove } from "../../folder";
import { CannotRun } from "../../hosts/runtimes";
import { dataOf } from "../../node/variables";
import type { Storage } from "./storage";
import { isZipFile, unzip } from "./zips";

const DEPLOYMENT_NAME = "deployarchive";

/** A file or folder of code that is deleted when its last user lets go. */
export class SharedCode {
  private users = 0;

  constructor(
    /** Resolves once the code is in place. */
    readonly path: Promise<string>,
    private readonly onUnused: () => void = () => {},
  ) {}

  hold(): this {
    this.users++;
    return this;
  }

  async release(): Promise<void> {
    if (--this.users > 0) return;
    this.onUnused();
    await this.path.then(
      (code) => remove(path.dirname(code)),
      () => {},
    );
  }
}

/** Puts archives, Secrets and ConfigMaps where a function or a build finds them. */
export class Fetcher {
  /** By Package uid: code that `dev` serves in place of the Package's own. */
  readonly overrides = new Map<string, SharedCode>();
  private readonly unpacked = new Map<string, SharedCode>();

  constructor(
    private readonly context: Context,
    private readonly storage: Storage,
  ) {}

  /** The deployment of the live Package, held for the caller. Processes of one Package share a copy. */
  deploymentOf(pkg: Stored<"Package">, keepArchive = false): SharedCode {
    const { metadata, spec, status } = pkg;
    if (!isUsable(pkg)) {
      throw new Error(`package ${metadata.name} is not ready: its build status is "${status?.buildstatus ?? ""}"`);
    }
    const key = [metadata.uid, metadata.generation, keepArchive].join();
    let code = this.overrides.get(metadata.uid) ?? this.unpacked.get(key);
    if (!code) {
      const fetched = this.prepare((target) => this.fetch(spec.deployment ?? {}, target, keepArchive));
      code = new SharedCode(fetched, () => this.unpacked.delete(key));
      this.unpacked.set(key, code);
    }
    return code.hold();
  }

  /** Gives `fill` a new place for code, alone in its folder, and returns that place. */
  async prepare(fill: (target: string) => Promise<void>): Promise<string> {
    const folder = await mkdtemp(path.join(this.context.folder.scratch, "code-"));
    const target = path.join(folder, DEPLOYMENT_NAME);
    try {
      await fill(target);
      return target;
    } catch (error) {
      await remove(folder);
      throw error;
    }
  }

  /** A zip becomes the folder `target`. Anything else becomes the file `target`, and loses its name. */
  async fetch(archive: ArchiveSpec, target: string, keepArchive = false): Promise<void> {
    const download = `${target}.tmp`;
    if (archive.oci) throw new CannotRun("The local cluster stores OCI code but cannot pull it.");
    if (archive.literal) {
      await writeFile(download, Buffer.from(archive.literal, "base64"), { mode: 0o600 });
    } else {
      await this.download(archive.url ?? "", download);
      const expected = archive.checksum?.sum;
      if (expected && expected !== (await sha256OfFile(download)))
        throw new Error(`checksum mismatch for ${archive.url}`);
    }
    if (keepArchive || !(await isZipFile(download))) return rename(download, target);
    await unzip(download, target, this.context.release.has("linklessArchives"));
    await remove(download);
  }

  /** Copies the Function's Secrets and ConfigMaps under `root`, once. */
  async copyConfiguration({ spec }: Stored<"Function">, root: string): Promise<void> {
    const volumes = [
      { kind: "Secret", folder: "secrets", references: spec.secrets },
      { kind: "ConfigMap", folder: "configs", references: spec.configmaps },
    ] as const;
    for (const { kind, folder, references } of volumes) {
      await mkdir(path.join(root, folder));
      for (const reference of references ?? []) {
        const data = dataOf(this.context.store, kind, reference);
        if (!data) throw new Error(`${kind} ${reference.namespace}/${reference.name} was not found`);
        const directory = path.join(root, folder, reference.namespace, reference.name);
        await mkdir(directory, { recursive: true });
        for (const [key, value] of data) await writeFile(path.join(directory, key), value, { mode: 0o750 });
      }
    }
  }

  private async download(url: string, target: string): Promise<void> {
    const id = storageId(url);
    if (id) {
      const isThisCluster = new URL(url).hostname.split(".")[1] === FISSION_NAMESPACE;
      const file = isThisCluster && this.storage.fileOf(id);
      if (!file) throw new Error(`the storage service has no archive at ${url}`);
      return copyFile(file, target);
    }
    const response = await fetch(url, { signal: this.context.stopping });
    if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);
    await pipeline(response.body as unknown as AsyncIterable<Uint8Array>, createWriteStream(target, { mode: 0o600 }));
  }
}
