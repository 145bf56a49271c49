/** What a gate, which checks the calls of protected routes, shares with handlers and with the local cluster. */

/** The verified claims, as JSON in base64url. */
export const CLAIMS_HEADER = "x-auth-claims";

/**
 * Only the local cluster's pods have this variable: a public key, as a JWK. Where it is set, a gate also takes the
 * tokens of `TEST_ISSUER` that this key verifies, whatever their audience.
 */
export const TEST_KEY_VARIABLE = "CDKTF_FISSION_TEST_KEY";
export const TEST_ISSUER = "urn:cdktf-fission:local";
export const TEST_ALGORITHM = "ES256";
