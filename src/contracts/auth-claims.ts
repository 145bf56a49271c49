/** What a route's `auth` has verified about the caller: a token's claims, or an API key's name as `sub`. */
export interface AuthClaims {
  /** Who is calling. */
  readonly sub?: string;
  /** Any other claim, such as `scope`. */
  readonly [claim: string]: unknown;
}
