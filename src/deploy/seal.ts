/** Keeps a value from all who do not know a random `secret`. */
import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";

const CIPHER = "aes-256-gcm";

export type Sealed = readonly [nonce: string, text: string, tag: string];

const keyOf = (secret: string): Buffer => createHash("sha256").update(`seal ${secret}`).digest();

export function seal(text: string, secret: string): Sealed {
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, keyOf(secret), nonce);
  const sealed = Buffer.concat([cipher.update(text), cipher.final()]);
  return [nonce.toString("base64"), sealed.toString("base64"), cipher.getAuthTag().toString("base64")];
}

/** Undefined if it was sealed with another secret. */
export function unseal([nonce, text, tag]: Sealed, secret: string): string | undefined {
  const decipher = createDecipheriv(CIPHER, keyOf(secret), Buffer.from(nonce, "base64"));
  try {
    decipher.setAuthTag(Buffer.from(tag, "base64"));
    return Buffer.concat([decipher.update(text, "base64"), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
