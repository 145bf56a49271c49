export const NAMES_SHOWN = 20;

/** For a message, as in `a, b and 3 more`. */
export function listOf(names: readonly string[]): string {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
