/** How a Function's `functionName` leads through an adapter, which the synth puts in the package. See src/adapters/. */
import type { Language } from "./languages";

export const ADAPTER_FOLDER = "_fission";

/** Each runtime splits the name at a dot, into a module and what to take from it. The rest must have no dot. */
const NODE_START = `${ADAPTER_FOLDER}/load.`;
const PYTHON_START = `${ADAPTER_FOLDER}.`;

/** Whether it names a WSGI or ASGI application, as `shop.wsgi:app` does. */
export function isApplication(language: Language, entrypoint: string | undefined): boolean {
  return language === "python" && entrypoint?.includes(":") === true;
}

export function throughAdapter(language: "node" | "python", entrypoint: string): string {
  if (language === "python")
    return PYTHON_START + (/[.:]/.test(entrypoint) ? entrypoint : `main.${entrypoint}`).replaceAll(".", "/");
  const [file, exported = ""] = entrypoint.split(".");
  return `${NODE_START}${file}:${exported}`;
}

/** The entrypoint as the user wrote it. */
export function entrypointOf(functionName: string): string {
  if (functionName.startsWith(PYTHON_START)) return functionName.slice(PYTHON_START.length).replaceAll("/", ".");
  if (!functionName.startsWith(NODE_START)) return functionName;
  return functionName
    .slice(NODE_START.length)
    .replace(/:([^:]*)$/, (_, exported: string) => exported && `.${exported}`);
}
