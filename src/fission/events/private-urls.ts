/** The URL of a route for `calls` is a credential, and an HTTP client's error quotes it. */

/** The slash may be escaped for JSON, a URL or HTML, and the UUID may be cut short. */
const SECRET = /(_private(?:\\*\/|%(?:25)*2f|\\+u002f|&#(?:x2f|47);))[\da-f]{8}[\da-f-]{0,28}/gi;

/** Call it before cutting off the start of a text, which could take the mark away and leave the secret. */
export function maskPrivateUrls(text: string): string {
  return text.replace(SECRET, "$1(secret)");
}
