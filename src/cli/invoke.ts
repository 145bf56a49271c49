import { isUtf8 } from "node:buffer";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { UserError } from "../base/user-error";
import { findFunction } from "../cluster/deployed/functions";
import { maskPrivateUrls } from "../fission/events/private-urls";
import { type BodyFlags, readBody, withBodyOptions } from "./body-options";
import { type ClusterFlags, locate, withClusterOptions } from "./cluster-options";
import { printableLines, printJson, withProgress } from "./output";

interface Flags extends ClusterFlags, BodyFlags {
  readonly method?: string;
  readonly path: string;
  readonly header?: string[];
  readonly json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("invoke")
    .description("call a function, with or without a route, and print its response")
    .argument("<function>", "a function or a Job")
    .option("-X, --method <method>", "HTTP method (default: GET, or POST with a body)")
    .option("--path <path>", "path and query that the function sees", "/")
    .option("-H, --header <header>", '"Name: value"; may be repeated', (line, lines: string[] = []) => [...lines, line])
    .option("--json", "print the status, headers and body as JSON");
  withClusterOptions(withBodyOptions(command)).action(call);
}

async function call(name: string, flags: Flags): Promise<void> {
  const { invoke } = await import("../cluster/components/invoke.js");
  const body = await readBody(flags);
  const { session, names } = await locate(flags, [name]);
  const fn = await findFunction(session, names[0]!);
  const request = {
    method: flags.method ?? (body ? "POST" : "GET"),
    path: flags.path,
    headers: flags.header ?? [],
    body,
  };

  const { statusCode, statusMessage } = await withProgress(`Calling ${name}`, (stopProgress) =>
    invoke(session, fn, request, async (response) => {
      stopProgress();
      await (flags.json ? printAsJson(response) : printBody(await bodyOf(response)));
      return response;
    }),
  );
  if (statusCode! >= 400) {
    throw new UserError(
      `"${name}" answered ${statusCode} ${statusMessage}. \`cdktf-fission logs ${name}\` may say why.`,
    );
  }
}

/** An error's body is read whole, so that no private URL slips through between two chunks. */
async function bodyOf(response: IncomingMessage): Promise<Readable> {
  if (response.statusCode! < 400) return response;
  // Latin-1 keeps every other byte as it is.
  const masked = maskPrivateUrls((await buffer(response)).toString("latin1"));
  return Readable.from(Buffer.from(masked, "latin1"), { objectMode: false });
}

/** Prints as it arrives, since a function may stream. A pipe gets the exact bytes. */
async function printBody(body: Readable): Promise<void> {
  const { stdout } = process;
  if (stdout.isTTY) body.setEncoding("utf8");
  let last: string | Buffer = "\n";
  for await (last of body as AsyncIterable<string | Buffer>) {
    if (!stdout.write(typeof last === "string" ? printableLines(last) : last)) await once(stdout, "drain");
  }
  if (typeof last === "string" && !last.endsWith("\n")) stdout.write("\n");
}

async function printAsJson(response: IncomingMessage): Promise<void> {
  const bytes = await buffer(await bodyOf(response));
  const encoding = isUtf8(bytes) ? "utf8" : "base64";
  printJson({ status: response.statusCode, headers: response.headers, encoding, body: bytes.toString(encoding) });
}
