/** How a Function's `functionName` leads through an adapter, which the synth puts in the package. See src/adapters/. */
import type { Language } from "./languages";

export const ADAPTER_FOLDER = "_fission";

/** Each runtime splits the name at a dot, into a module and what to take from it. The rest must have no dot. */
const NODE_START = `${ADAPTER_FOLDER}/load.`;
const PYTHON_STARTS = { "plain python": `${ADAPTER_FOLDER}.tracing.`, python: `${ADAPTER_FOLDER}.` };

/** A plain Python handler needs only its calls traced. */
export type Adapter = "node" | keyof typeof PYTHON_STARTS;

/** Whether it names a WSGI or ASGI application, as `shop.wsgi:app` does. */
export function isApplication(language: Language, entrypoint: string | undefined): boolean {
  return language === "python" && entrypoint?.includes(":") === true;
}

export function throughAdapter(adapter: Adapter, entrypoint: string): string {
  if (adapter !== "node")
    return PYTHON_STARTS[adapter] + (/[.:]/.test(entrypoint) ? entrypoint : `main.${entrypoint}`).replaceAll(".", "/");
  const [file, exported = ""] = entrypoint.split(".");
  return `${NODE_START}${file}:${exported}`;
}

/**
 * A slash before the file's name tells the Node adapter that a gate stands before each of the function's routes, so that
 * claims are no caller's own. An adapter that knows no gates reads it as part of the path. It belongs to no release.
 */
export const GATED = { from: NODE_START, to: `${NODE_START}/` } as const;

export function isGated(functionName: string | undefined): boolean {
  return functionName?.startsWith(GATED.to) === true;
}

export function withGate(functionName: string | undefined, hasGate: boolean): string | undefined {
  const bare = functionName?.replace(GATED.to, GATED.from);
  return hasGate ? bare?.replace(GATED.from, GATED.to) : bare;
}

/** The entrypoint as the user wrote it. */
export function entrypointOf(functionName: string): string {
  const python = Object.values(PYTHON_STARTS).find((start) => functionName.startsWith(start));
  if (python) return functionName.slice(python.length).replaceAll("/", ".");
  if (!functionName.startsWith(NODE_START)) return functionName;
  return withGate(functionName, false)!
    .slice(NODE_START.length)
    .replace(/:([^:]*)$/, (_, exported: string) => exported && `.${exported}`);
}
