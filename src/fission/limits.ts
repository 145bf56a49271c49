/** The most bytes that Fission's webhook admits in a Package's literal. */
export const LITERAL_LIMIT_BYTES = 262_144;

/** The largest request body that Fission's storage service accepts. */
export const STORAGE_LIMIT_BYTES = 256 * 1024 * 1024;

export const NAME_LIMIT = 63;

/** Fission names a builder's Service `<environment>-<resourceVersion>` and does not shorten it. */
export const ENVIRONMENT_NAME_LIMIT = 42;
