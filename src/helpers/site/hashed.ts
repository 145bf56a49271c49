/** Tells by its path whether a file has a hash of its content in its name. Either mistake has a cost, so there is a maybe. */
import ignore from "ignore";

/** What is `surely` hashed is cached for a year. What is `maybe` hashed only outlasts a deploy. */
export type Hashed = "surely" | "maybe" | "no";

const PAGE = /\.html?$/i;
/** Next, SvelteKit, Astro and Nuxt put nothing else there. */
const RESERVED_FOLDER = /(^|\/)(_next\/static|_app\/immutable|_astro|_nuxt(?!\/builds\/latest\.json))\//;
const BUILD_FOLDER = /(^|\/)(assets|static)\//;
const CODE = /\.([cm]?js|css|wasm)(\.map)?$/;
const MEDIA = /\.(png|jpe?g|gif|svg|webp|avif|ico|woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav)$/;

/** Hex, or 8 of base64url or base32, as the last part of the name before its extensions. */
const TOKEN = /^(?:.*[-._])?([\da-f]{8,}|[\w-]{8})(?:\.[a-z][a-z\d]*){1,3}$/;
/** A build can be told to make another length. */
const ODD_TOKEN = /[-.](?=[a-z]*[\dA-Z])[\dA-Za-z]{5,}\./;
const WORDS = /^[a-z]+([-_][a-z]+)*$/;
/** It names a thing, whose file may change. */
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}/i;

/** `SemiBold` has two pieces, `2024feb01` three, and `BdX3k9aQ` seven. */
function looksRandom(token: string, pieces: number): boolean {
  const hasAlphabet = /^[\da-f]+$|[A-Z]/.test(token) && !/[-_].*[-_]/.test(token);
  return hasAlphabet && (token.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []).length >= pieces;
}

export function guessHashed(path: string): Hashed {
  if (PAGE.test(path)) return "no";
  if (RESERVED_FOLDER.test(path)) return "surely";
  const name = path.slice(path.lastIndexOf("/") + 1);
  const [, token] = TOKEN.exec(name) ?? [];
  if (!token) return CODE.test(name) && ODD_TOKEN.test(name) ? "maybe" : "no";
  const isWholeName = name.startsWith(token);
  if (isWholeName && !looksRandom(token, 3)) return "no";
  const mayBeId = isWholeName || UUID.test(name);
  if (CODE.test(name)) return !mayBeId && looksRandom(token, 4) ? "surely" : "maybe";
  if (WORDS.test(token)) return "no";
  if (!MEDIA.test(name)) return BUILD_FOLDER.test(path) ? "maybe" : "no";
  // People name pictures too, so it takes more.
  return BUILD_FOLDER.test(path) && !mayBeId && looksRandom(token, 5) ? "surely" : "maybe";
}

/** `patterns` are the user's, and take the place of the guess. */
export function hashedBy(patterns: readonly string[] | undefined): (path: string) => Hashed {
  if (!patterns) return guessHashed;
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns.map((each) => each.normalize()));
  // A new one each time, since it would remember every path that callers make up.
  const matches = (path: string): boolean => ignore({ allowRelativePaths: true }).add(rules).ignores(path);
  return (path) => (!PAGE.test(path) && matches(path) ? "surely" : "no");
}
