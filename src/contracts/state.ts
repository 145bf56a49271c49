/** The options of a write to a function's state. */
export interface WriteOptions {
  /**
   * How long until the key is removed.
   * @default - the function's `state.ttlSeconds`, else never
   */
  readonly ttlSeconds?: number;
}

/** A function's keyed state. Values are JSON of at most 256 KiB, and a keyspace holds at most 10,000 keys. */
export interface State {
  /** Undefined if there is no such key. */
  get<Value = unknown>(key: string): Promise<Value | undefined>;
  /** Writes the value, whatever was there. */
  set(key: string, value: unknown, options?: WriteOptions): Promise<void>;
  /**
   * Writes what `change` makes of the value, and returns that. If another call writes in between, `change` runs again
   * with the newer value, so it must have no other effect.
   */
  update<Value>(
    key: string,
    change: (value: Value | undefined) => Value | Promise<Value>,
    options?: WriteOptions,
  ): Promise<Value>;
  /** Removes the key, if there is one. */
  delete(key: string): Promise<void>;
  /** The keys that start with `prefix`, in order. */
  keys(prefix?: string): Promise<string[]>;
}
