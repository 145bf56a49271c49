/** A pod's volumes of Secrets, which a kubelet keeps current. */
import fs from "node:fs";
import path from "node:path";
import type { V1PodSpec } from "@kubernetes/client-node";
import type { Store } from "../control-plane/store";
import { dataOf } from "./variables";

interface Volume {
  readonly folder: string;
  readonly namespace: string;
  readonly name: string;
}

export class SecretVolumes {
  private readonly mounted = new Set<Volume>();

  constructor(private readonly store: Store) {
    store.on("Secret", ({ object: { metadata } }) => {
      for (const volume of this.mounted)
        if (volume.namespace === metadata.namespace && volume.name === metadata.name) this.fill(volume);
    });
  }

  /** Puts those of the main container under `root`, for as long as that exists, and returns their paths in the pod. */
  mount(podSpec: object | undefined, namespace: string, root: string, gone: Promise<void>): string[] {
    const { containers = [], volumes = [] } = (podSpec ?? {}) as Partial<V1PodSpec>;
    return (containers[0]?.volumeMounts ?? []).flatMap(({ name, mountPath }) => {
      const secretName = volumes.find((volume) => volume.name === name)?.secret?.secretName;
      if (!secretName) return [];
      const volume = { folder: path.join(root, path.resolve("/", mountPath)), namespace, name: secretName };
      fs.mkdirSync(volume.folder, { recursive: true });
      this.fill(volume);
      this.mounted.add(volume);
      void gone.then(() => this.mounted.delete(volume));
      return mountPath;
    });
  }

  private fill({ folder, namespace, name }: Volume): void {
    if (!fs.existsSync(folder)) return;
    const data = dataOf(this.store, "Secret", { namespace, name }) ?? new Map<string, Buffer>();
    for (const key of fs.readdirSync(folder)) if (!data.has(key)) fs.rmSync(path.join(folder, key));
    for (const [key, value] of data) fs.writeFileSync(path.join(folder, key), value);
  }
}
