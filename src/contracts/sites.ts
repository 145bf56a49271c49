/** What a site's package, its server in src/helpers/site/ and the steps that keep its earlier files agree on. */
import { ADAPTER_FOLDER } from "../fission/code/adapted-entrypoints";
import { PRIVATE_PREFIX } from "../fission/events/private-urls";

/** The server is among the library's files, and the site's own are at the package's root. */
export const SITE_SERVER = `${ADAPTER_FOLDER}/site`;
export const SITE_ENTRYPOINT = `${SITE_SERVER}.handler`;
export const SITE_LISTING = `${ADAPTER_FOLDER}/site-files.json`;

export const INDEX_PAGE = "index.html";

export interface SiteListing {
  /** Each file's path, and a hash of its content. Nothing else is served. */
  readonly files: readonly (readonly [string, string])[];
  /** The prop `hashed`. */
  readonly hashed?: readonly string[];
}

/** The server's variables. */
export interface SiteSettings {
  readonly ROUTER_URL: string;
  /** Set for a single-page app. */
  readonly IS_SPA?: string;
}

/**
 * A keeper is a Function that runs one version of a site, for its other versions to ask. One place is for the version
 * that serves, one for the next, and one for the last. Older servers ask these routes too, so they never change.
 */
export const KEEPER_PLACES = [0, 1, 2] as const;

/** A route with a host comes before one that claims every path of every host. */
export const KEEPER_HOST = "kept-files.invalid";

/** Only the cluster and the site's pods know the uid of its Function. */
export function keeperPrefix(siteUid: string, place: number): string {
  return `${PRIVATE_PREFIX}${siteUid}/${place}`;
}

/** On a request to a keeper, and on the file that it answers with. */
export const KEEPER_HEADER = "x-kept-file";
