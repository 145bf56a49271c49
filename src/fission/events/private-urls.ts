/** The URL of a route for `calls` is a credential, and so is an inner route's host. An HTTP client's error quotes them. */

/** How the path of a route for `calls` starts. The rest is a secret. */
export const PRIVATE_PREFIX = "/_private/";

/** How the host of an inner route ends. The rest is a secret. */
export const PRIVATE_DOMAIN = ".private.invalid";

/** The slash may be escaped for JSON, a URL or HTML, and the UUID may be cut short. */
const SECRET = /(_private(?:\\*\/|%(?:25)*2f|\\+u002f|&#(?:x2f|47);))[\da-f]{8}[\da-f-]{0,28}/gi;
const SECRET_HOST = /[\da-f-]{36}(?=\.private\.invalid)/gi;

const WHOLE_PREFIX = new RegExp(`^${PRIVATE_PREFIX}[\\da-f-]{36}`);

/** Whether only those who know a secret can call the route. */
export function isPrivateRoute({ prefix, host }: { readonly prefix?: string; readonly host?: string }): boolean {
  return Boolean(prefix?.startsWith(PRIVATE_PREFIX) || host?.endsWith(PRIVATE_DOMAIN));
}

/** The prefix of the private route that `url` would go by. */
export function privatePrefixOf(url: string): string | undefined {
  return WHOLE_PREFIX.exec(url)?.[0];
}

/** Call it before cutting off the start of a text, which could take the mark away and leave the secret. */
export function maskPrivateUrls(text: string): string {
  return text.replace(SECRET, "$1(secret)").replace(SECRET_HOST, "(secret)");
}
