/** The key that signs test tokens. Only the pods of its own local cluster are told of it. */
import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { type CryptoKey, exportJWK, generateKeyPair, importJWK, type JWK, SignJWT } from "jose";
import { TEST_ALGORITHM, TEST_ISSUER } from "../contracts/front-door";

const KEY_FILE = "test-key.json";
const LIFETIME_SECONDS = 24 * 60 * 60;

export interface TokenOptions {
  readonly subject?: string;
  readonly scopes?: readonly string[];
  /** These win over the defaults, so that a test can have a token that has expired. */
  readonly claims?: Readonly<Record<string, unknown>>;
}

export class TestKey {
  /** Undefined if the cluster's folder has none that can be used. */
  static async foundIn(directory: string): Promise<TestKey | undefined> {
    try {
      const jwk = JSON.parse(await readFile(path.join(directory, KEY_FILE), "utf8")) as JWK;
      return jwk.d ? new TestKey(jwk, await importJWK(jwk, TEST_ALGORITHM)) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Makes one if need be. It is kept, so that a token outlasts a restart. */
  static async keptIn(directory: string): Promise<TestKey> {
    const found = await TestKey.foundIn(directory);
    if (found) return found;
    const { privateKey } = await generateKeyPair(TEST_ALGORITHM, { extractable: true });
    const jwk = await exportJWK(privateKey);
    await writeFile(path.join(directory, KEY_FILE), JSON.stringify(jwk), { mode: 0o600 });
    return new TestKey(jwk, privateKey);
  }

  /** As JSON. */
  readonly publicJwk: string;

  private constructor(
    { kty, crv, x, y }: JWK,
    private readonly privateKey: CryptoKey | Uint8Array,
  ) {
    this.publicJwk = JSON.stringify({ kty, crv, x, y, alg: TEST_ALGORITHM });
  }

  sign({ subject, scopes = [], claims }: TokenOptions): Promise<string> {
    const now = Math.floor(Date.now() / 1000);
    const defaults = { iss: TEST_ISSUER, sub: "test", iat: now, exp: now + LIFETIME_SECONDS };
    const chosen = { ...(subject && { sub: subject }), ...(scopes.length > 0 && { scope: scopes.join(" ") }) };
    return new SignJWT({ ...defaults, ...claims, ...chosen })
      .setProtectedHeader({ alg: TEST_ALGORITHM, typ: "JWT" })
      .sign(this.privateKey);
  }
}
