/** `Auth.jwt`. */
import {
  createRemoteJWKSet,
  decodeJwt,
  errors,
  importJWK,
  type JWK,
  type JWTPayload,
  jwtVerify,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
} from "jose";
import { TEST_ALGORITHM, TEST_ISSUER, TEST_KEY_VARIABLE, type TokenRule } from "../../contracts/front-door";
import { Refusal } from "./refusal";

/** doc/auth.md states these. */
const KEYS = { timeoutDuration: 5000, cooldownDuration: 5000, cacheMaxAge: 300_000 };
const CHECKS = { requiredClaims: ["exp"], clockTolerance: 5 };

function challenge(status: number, error: string, description: string, more = ""): Refusal {
  const value = `Bearer error="${error}", error_description="${description}"${more}`;
  return new Refusal(status, description, { "www-authenticate": value });
}

/** The library's own messages could quote the token. */
function reasonFor(error: unknown): string {
  if (error instanceof errors.JWTExpired) return "The token has expired.";
  if (error instanceof errors.JWTClaimValidationFailed) return `The token's claim ${error.claim} is missing or wrong.`;
  return "The token is not one that the issuer has signed.";
}

async function discover(issuer: string): Promise<string> {
  const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const response = await fetch(url, { signal: AbortSignal.timeout(KEYS.timeoutDuration), redirect: "manual" });
  if (response.status !== 200) throw new Error(`${url} answered ${response.status}`);
  const { issuer: named, jwks_uri: jwksUrl } = (await response.json()) as Record<string, string>;
  if (named !== issuer) throw new Error(`${url} names the issuer "${named}". Spell it the same in Auth.jwt`);
  if (issuer.startsWith("https:") && !jwksUrl?.startsWith("https:")) throw new Error(`${url} has no jwks_uri on https`);
  return jwksUrl!;
}

/** The token's fault. Any other error means that the keys could not be had. */
const TOKEN_ERRORS = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];

function keysOf({ issuer, jwksUrl }: TokenRule): JWTVerifyGetKey {
  let keys: Promise<JWTVerifyGetKey> | undefined;
  let loggedAt = 0;
  const find = async (): Promise<JWTVerifyGetKey> =>
    createRemoteJWKSet(new URL(jwksUrl ?? (await discover(issuer))), KEYS);
  return async (header, token) => {
    try {
      keys ??= find().catch((error: unknown) => ((keys = undefined), Promise.reject(error as Error)));
      return await (
        await keys
      )(header, token);
    } catch (error) {
      if (TOKEN_ERRORS.some((type) => error instanceof type)) throw error;
      const { message, cause } = error as Error & { cause?: Error };
      if (Date.now() - loggedAt > KEYS.cooldownDuration) {
        loggedAt = Date.now();
        console.error(`The keys of ${issuer} cannot be fetched: ${message}${cause ? ` (${cause.message})` : ""}`);
      }
      throw new Refusal(503, "The issuer's keys cannot be fetched.", { "retry-after": "5" });
    }
  };
}

/** A token that names no key is tried with each. */
async function verify(token: string, keys: JWTVerifyGetKey, options: JWTVerifyOptions): Promise<JWTPayload> {
  try {
    return (await jwtVerify(token, keys, options)).payload;
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      try {
        return (await jwtVerify(token, key, options)).payload;
      } catch (failure) {
        if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure;
      }
    }
    throw error;
  }
}

function scopesOf({ scope, scp }: JWTPayload): unknown[] {
  return [scope, scp].flatMap((claim): unknown => (typeof claim === "string" ? claim.split(" ") : claim));
}

export class Tokens {
  private readonly keys = new Map<string, JWTVerifyGetKey>();
  private readonly testKey = process.env[TEST_KEY_VARIABLE];

  async claimsOf(authorization: string | undefined, rule: TokenRule): Promise<JWTPayload> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (!token) throw new Refusal(401, "This route needs a bearer token.", { "www-authenticate": "Bearer" });
    const claims = await this.verified(token, rule).catch((error: unknown) => {
      throw error instanceof Refusal ? error : challenge(401, "invalid_token", reasonFor(error));
    });
    const granted = scopesOf(claims);
    if (rule.scopes.every((scope) => granted.includes(scope))) return claims;
    throw challenge(403, "insufficient_scope", "The token lacks a scope.", `, scope="${rule.scopes.join(" ")}"`);
  }

  private async verified(token: string, rule: TokenRule): Promise<JWTPayload> {
    const { issuer, audience, jwksUrl } = rule;
    if (this.testKey && decodeJwt(token).iss === TEST_ISSUER) {
      const key = await importJWK(JSON.parse(this.testKey) as JWK, TEST_ALGORITHM);
      return (await jwtVerify(token, key, { ...CHECKS, algorithms: [TEST_ALGORITHM] })).payload;
    }
    const source = jwksUrl ?? issuer;
    if (!this.keys.has(source)) this.keys.set(source, keysOf(rule));
    return verify(token, this.keys.get(source)!, { ...CHECKS, issuer, audience });
  }
}
