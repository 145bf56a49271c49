import { sha256Hex } from "../base/bytes";

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const QUALIFIED_PART = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const HASH_LENGTH = 8;

export function isDnsLabel(name: string, limit: number): boolean {
  return name.length <= limit && DNS_LABEL.test(name);
}

export function isDnsName(name: string): boolean {
  return name.length <= 253 && name.split(".").every((label) => isDnsLabel(label, 63));
}

/** Whether `key` can name a Kubernetes label or annotation. */
export function isQualifiedName(key: string): boolean {
  const slash = key.indexOf("/");
  return (slash < 0 || isDnsName(key.slice(0, slash))) && QUALIFIED_PART.test(key.slice(slash + 1));
}

export function isLabelValue(value: string): boolean {
  return value === "" || QUALIFIED_PART.test(value);
}

export function kebabCase(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/([a-z0-9])([A-Z])/g, "$1-$2")
    .replace(/([A-Z])([A-Z][a-z])/g, "$1-$2")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
}

function withHash(name: string, original: string, limit: number): string {
  const head = name.slice(0, limit - HASH_LENGTH - 1).replace(/-+$/, "");
  return `${head}-${sha256Hex(original).slice(0, HASH_LENGTH)}`;
}

/** `name`, or its start and a hash when it is longer than `limit`. */
export function shorten(name: string, limit: number): string {
  return name.length <= limit ? name : withHash(name, name, limit);
}

/** The name of an object that the user did not name. Users' clusters hold these, so the rule never changes. */
export function defaultName(constructPath: string, limit: number): string {
  const path = constructPath.normalize("NFC");
  const kebab = kebabCase(path);
  // An Environment's name becomes a Service's, which must start with a letter.
  const name = /^[a-z]/.test(kebab) ? kebab : `x-${kebab}`.replace(/-$/, "");
  const lostLetters = /(?![a-zA-Z0-9])[\p{L}\p{N}]/u.test(path.normalize("NFKD"));
  return name.length <= limit && !lostLetters ? name : withHash(name, path, limit);
}

/** The name of an object that has a revision, less what that has added. */
export function withoutSuffix(name: string): string {
  return name.replace(/-[0-9a-f]{8}$/, "");
}
