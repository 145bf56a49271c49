/** An OpenID issuer for each first segment of a path, which a test can rotate, slow down or take down. */
import http from "node:http";
import { exportJWK, generateKeyPair, type JWTPayload, SignJWT } from "jose";
import { afterAll, beforeAll } from "vitest";
import { listenForFunctions } from "./counter";

export const AUDIENCE = "shop";

async function newKey(kid: string) {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  return { kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid } };
}

export class Issuer {
  mood: "up" | "down" | "slow" = "up";
  key = newKey("first");

  constructor(readonly url: string) {}

  rotate(): void {
    this.key = newKey("second");
  }

  async token(claims: JWTPayload = {}, key = this.key): Promise<string> {
    const { kid, privateKey } = await key;
    const usual = { iss: this.url, aud: AUDIENCE, sub: "ada", exp: Math.floor(Date.now() / 1000) + 3600 };
    return new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg: "RS256", kid }).sign(privateKey);
  }

  /** It names the issuer's key, and is signed with another. */
  async forged(): Promise<string> {
    return this.token({}, newKey((await this.key).kid));
  }
}

export async function startIssuers(): Promise<{ named(name: string): Issuer; close(): void }> {
  const issuers = new Map<string, Issuer>();
  const server = http.createServer(async (request, response) => {
    const [, name, document] = request.url!.split("/");
    const issuer = issuers.get(name);
    if (!issuer || issuer.mood === "down") return void request.socket.destroy();
    if (issuer.mood === "slow") return;
    const discovery = { issuer: issuer.url, jwks_uri: `${issuer.url}/keys` };
    response.end(JSON.stringify(document === "keys" ? { keys: [(await issuer.key).jwk] } : discovery));
  });
  const url = await listenForFunctions(server);
  return {
    named: (name) => issuers.get(name) ?? issuers.set(name, new Issuer(`${url}/${name}`)).get(name)!,
    close: () => void server.close().closeAllConnections(),
  };
}

export function useIssuers(): (name: string) => Issuer {
  let issuers: Awaited<ReturnType<typeof startIssuers>>;
  beforeAll(async () => void (issuers = await startIssuers()));
  afterAll(() => issuers.close());
  return (name) => issuers.named(name);
}

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
