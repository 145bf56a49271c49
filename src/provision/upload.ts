import fs from "node:fs";
import path from "node:path";
import { sha256OfFile } from "../bytes";
import type { Cluster } from "../cluster/client";
import { upload } from "../cluster/storage";
import { archiveUrl } from "../fission/services";

export interface UploadInput {
  readonly file: string;
  /** Where Terraform will read the URL and the checksum. */
  readonly receipt: string;
  readonly fissionNamespace: string;
  readonly namespace: string;
  /** A Package holds these bytes already. */
  readonly isStored: boolean;
}

export async function uploadArchive(cluster: Cluster, input: UploadInput): Promise<void> {
  const { file, receipt, fissionNamespace, namespace, isStored } = input;
  if (isStored) return;
  console.log(`Uploading ${fs.statSync(file).size} bytes to Fission's storage service`);
  const sum = await sha256OfFile(file);
  const id = await upload(cluster, file, { fissionNamespace, namespace });
  fs.mkdirSync(path.dirname(receipt), { recursive: true });
  fs.writeFileSync(receipt, JSON.stringify({ url: archiveUrl(fissionNamespace, id), sum }));
}
