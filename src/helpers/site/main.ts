/** A `StaticSite`'s function. It ships in a folder of the site's own package. */
import { readFileSync } from "node:fs";
import path from "node:path";
import { SITE_LISTING, type SiteListing, type SiteSettings } from "../../contracts/sites";
import { siteServer } from "./server";

const root = path.dirname(__dirname);
const listing = JSON.parse(readFileSync(path.join(root, SITE_LISTING), "utf8")) as SiteListing;

export const handler = siteServer(root, listing, process.env as unknown as SiteSettings);
