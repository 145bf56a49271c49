import fs from "node:fs";
import path from "node:path";
import { sha256OfFile } from "../base/bytes";
import type { Cluster } from "../cluster/api/client";
import { upload } from "../cluster/components/storage";
import type { UploadInput } from "../contracts/step-inputs";
import { archiveUrl } from "../fission/components/services";

export async function uploadArchive(cluster: Cluster, input: UploadInput): Promise<void> {
  const { file, receipt, fissionNamespace, namespace, isStored } = input;
  if (isStored) return;
  console.log(`Uploading ${fs.statSync(file).size} bytes to Fission's storage service`);
  const sum = await sha256OfFile(file);
  const id = await upload(cluster, file, { fissionNamespace, namespace });
  fs.mkdirSync(path.dirname(receipt), { recursive: true });
  fs.writeFileSync(receipt, JSON.stringify({ url: archiveUrl(fissionNamespace, id), sum }));
}
