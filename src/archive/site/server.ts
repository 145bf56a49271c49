/** What the library adds to a site's files. */
import fs from "node:fs";
import { packageFile } from "../../base/package-file";
import { SITE_LISTING, SITE_SERVER, type SiteListing } from "../../contracts/sites";
import { type ArchiveFile, sha256Of, textFile } from "../files";
import type { SiteOptions } from "./content";

export function serverFiles(content: readonly ArchiveFile[], { hashed }: SiteOptions): ArchiveFile[] {
  const listing: SiteListing = { files: content.map((file) => [file.path, sha256Of(file).slice(0, 24)]), hashed };
  return [
    textFile(`${SITE_SERVER}.js`, fs.readFileSync(packageFile("dist/helper-site.js"), "utf8")),
    textFile(SITE_LISTING, JSON.stringify(listing)),
  ];
}
