/** Turns a runtime's log into the cause of a failure. */
import { text } from "node:stream/consumers";
import { RUNTIME_PORT } from "../../fission/components/workloads";
import { maskPrivateUrls } from "../../fission/events/private-urls";
import type { Cluster } from "../api/client";
import { send } from "../api/http";
import type { Pod } from "../api/objects";
import { forwardToPod } from "../api/port-forward";

/** Terraform shows the last 8 KiB of a failed step's output. */
const SHOWN_CHARACTERS = 5000;
const SHOWN_LINES = 40;

/** The executor would try for 30 s. The runtime's third refusal, within a second, says as much. */
const REFUSALS = 3;
const REFUSAL = "error specializing function pod";

const TRACEBACK = "Traceback (most recent call last):";
const RUNTIME_FRAME =
  /^ {2}File "(<frozen |\/app\/server\.py|[^"]*\/(importlib|_fission|site-packages\/(flask|starlette|fastapi|uvicorn))\/).*\n( {4}.*\n)*/gm;
const LOG_LINE = /^(?:\[?\d{4}-\d\d-\d\d |(?:DEBUG|INFO|WARNING|ERROR)\b)/m;

/**
 * Node's runtime swallows what a module throws, tries its name with no extension, and logs only that failure. The
 * library's adapter logs the error, but Node tells it no place for one of syntax.
 */
const HIDDEN_ERROR = /^user code load error: (?:Cannot load|.*Cannot find module) '([^']+)'(?::| imported from)/m;

/** Loads the module once more in a process of its own, where Node prints the error with its place. */
const RELOAD = `
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
const file = [".js", ".mjs", ".cjs"].map((extension) => STEM + extension).find(existsSync);
const script = "await import(process.argv[1]); process.exit(0)";
const reload = () => spawnSync(process.execPath, ["--enable-source-maps", "--input-type=module", "-e", script, pathToFileURL(file).href], { timeout: 20000 });
export default { cause: file ? String(reload().stderr) : "The package has no " + STEM + ".js, .mjs or .cjs." };
`;

/** The runtime's loader takes any module, and answers with the JSON of a default export that is no function. */
async function hiddenNodeError(cluster: Cluster, pod: Pod, stem: string): Promise<string> {
  const module = `const STEM = ${JSON.stringify(stem)};${RELOAD}//`;
  const body = JSON.stringify({
    filepath: `data:text/javascript,${encodeURIComponent(module)}`,
    functionName: "cause",
  });
  const tunnel = await forwardToPod(cluster, pod, RUNTIME_PORT);
  try {
    const headers = { "content-type": "application/json" };
    const request = { method: "POST", path: "/v2/specialize", headers, body, timeout: 30_000, agent: false };
    const { cause = "" } = JSON.parse(await text(await send(tunnel.url, request))) as { cause?: string };
    return cause.replace(/^(\s+at .*(node:|\[eval).*|node:internal.*\n.*\n\s*\^+|Node\.js v.*)$\n?/gm, "");
  } finally {
    await tunnel.close();
  }
}

/** A log mixes two streams, so a line of one can cut a traceback of the other short of its error. */
function firstWholeTraceback(log: string): string | undefined {
  const entries = log.split(LOG_LINE).filter((entry) => entry.includes(TRACEBACK));
  return entries.map((entry) => entry.slice(entry.indexOf(TRACEBACK))).find((traceback) => /\n\S/.test(traceback));
}

/** The part of a log that tells why. Fission repeats a load, and so the log repeats itself. */
export function excerptOf(log: string): string {
  const excerpt =
    firstWholeTraceback(log)?.replace(RUNTIME_FRAME, "") ??
    [...new Set(log.split("\n"))].slice(-SHOWN_LINES).join("\n");
  return maskPrivateUrls(excerpt).trim().slice(-SHOWN_CHARACTERS);
}

export async function loadErrorOf(cluster: Cluster, pod: Pod, log: string): Promise<string> {
  const stem = HIDDEN_ERROR.exec(log)?.[1];
  const hidden = stem && (await hiddenNodeError(cluster, pod, stem).catch(() => ""));
  if (hidden) return hidden.trim().slice(0, SHOWN_CHARACTERS);
  if (log.includes("user code loaded in"))
    return "The module loads, but the entrypoint names no function that it exports.";
  return excerptOf(log);
}

/** What a handler threw, if the log has that: Python's traceback, the line of Node's runtime, or Go's panic. */
export function thrownIn(log: string): string | undefined {
  if (log.includes(TRACEBACK)) return excerptOf(log);
  const quoted = /"Function error: (?:[^"\\]|\\.)*"/.exec(log)?.[0];
  return (quoted ? (JSON.parse(quoted) as string) : /Function error: .*|panic serving .*/.exec(log)?.[0])?.slice(
    0,
    SHOWN_CHARACTERS,
  );
}

/** The line of an excerpt that names the error. */
export function headlineOf(excerpt: string): string {
  const lines = excerpt.trim().split("\n");
  const names = (line: string): boolean => /^[\w. :]*(Error|Exception)\b/.test(line);
  return excerpt.includes(TRACEBACK) ? (lines.findLast(names) ?? lines.at(-1)!) : (lines.find(names) ?? lines[0]!);
}

/** The runtime knows nothing of a fetcher's other errors, such as code or a Secret that could not be fetched. */
export function isOfRuntime(fetcherError: string): boolean {
  return fetcherError.includes(REFUSAL);
}

export function isRefused(fetcherErrors: readonly string[]): boolean {
  return fetcherErrors.filter((error) => error.startsWith(REFUSAL)).length >= REFUSALS;
}

/** The errors in the fetcher's log, one for each attempt to load the code. A Deployment's makes only one. */
export function fetcherErrorsOf(log: string): string[] {
  const errors = log.split("\n").filter((line) => /"error specializing (function )?pod"/.test(line));
  return errors.map((line) => (JSON.parse(line.slice(line.indexOf("{"))) as { error?: string }).error ?? "");
}

/** Whether a fetcher was asked for code more often than one function's attempts explain. */
export function isShared(fetcherLog: string): boolean {
  const fetches = fetcherLog.match(/successfully placed|already exists at shared volume/g) ?? [];
  return fetches.length > fetcherErrorsOf(fetcherLog).length + 1;
}
