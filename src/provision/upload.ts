import fs from "node:fs";
import path from "node:path";
import { sha256OfFile } from "../bytes";
import type { Cluster } from "../cluster/client";
import { upload } from "../cluster/storage";
import { archiveUrl } from "../fission/services";
import type { UploadInput } from "../step-inputs";

export async function uploadArchive(cluster: Cluster, input: UploadInput): Promise<void> {
  const { file, receipt, fissionNamespace, namespace, isStored } = input;
  if (isStored) return;
  console.log(`Uploading ${fs.statSync(file).size} bytes to Fission's storage service`);
  const sum = await sha256OfFile(file);
  const id = await upload(cluster, file, { fissionNamespace, namespace });
  fs.mkdirSync(path.dirname(receipt), { recursive: true });
  fs.writeFileSync(receipt, JSON.stringify({ url: archiveUrl(fissionNamespace, id), sum }));
}
