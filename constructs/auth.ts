import type { ConfigSource } from "./interfaces/resources";

/** Which tokens `Auth.jwt` takes. */
export interface JwtOptions {
  /** The token's `iss`, to the letter, as in `"https://id.example.com/"`. */
  readonly issuer: string;
  /** What the token's `aud` must be, or list. */
  readonly audience: string;
  /**
   * Where the issuer publishes its keys.
   * @default - what its `/.well-known/openid-configuration` says
   */
  readonly jwksUrl?: string;
  /**
   * The token needs each of these, in its `scope` or `scp`.
   * @default []
   */
  readonly scopes?: readonly string[];
}

/** Which keys `Auth.apiKey` takes. */
export interface ApiKeyOptions {
  /** A Secret in the route's namespace. Each of its values is a key, and the name of that entry is the caller's `sub`. */
  readonly secret: ConfigSource;
  /**
   * The header that holds the key. The function does not get it.
   * @default "X-Api-Key"
   */
  readonly header?: string;
}

/** @internal */
export type AuthRule =
  { readonly type: "jwt"; readonly options: JwtOptions } | { readonly type: "apiKey"; readonly options: ApiKeyOptions };

/** Who may call a route. Any other caller is refused before the function is called. */
export class Auth {
  /** Those who send `Authorization: Bearer` with a JSON Web Token that the issuer has signed. */
  static jwt(options: JwtOptions): Auth {
    return new Auth({ type: "jwt", options });
  }

  /** Those who send one of a Secret's values in a header. */
  static apiKey(options: ApiKeyOptions): Auth {
    return new Auth({ type: "apiKey", options });
  }

  /** @internal */
  readonly rule: AuthRule;

  private constructor(rule: unknown) {
    this.rule = rule as AuthRule;
  }
}
