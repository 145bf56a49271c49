/** The cases of this run: those that CI has time for, or under `npm run test:extra` the rest. */
export function casesOf<T>(cases: { readonly slow: readonly T[]; readonly extra: readonly T[] }): T[] {
  return [...(process.env.TEST_IS_EXTRA ? cases.extra : cases.slow)];
}
