/** A real PostgreSQL on loopback, which asks for a password. */
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import getPort from "get-port";
import { ensureTool } from "../../src/local/tools";
import { eventually, temporaryDirectory } from "../local/fixture";
import { REPOSITORY } from "./folders";

const run = promisify(execFile);
const HOST = "127.0.0.1";
const USER = "notes";
/** PostgreSQL refuses to run as root, so root runs it as `nobody`. */
const ACCOUNT = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export interface Postgres {
  readonly host: string;
  readonly port: number;
  readonly database: string;
  readonly user: string;
  readonly password: string;
  stop(): Promise<void>;
}

/** The folder of PostgreSQL's programs. An install under root's home is closed to `nobody`, who then gets another. */
async function usablePrograms(directory: string): Promise<string> {
  const postgres = await ensureTool("postgres");
  try {
    await run(postgres, ["--version"], { ...ACCOUNT, cwd: directory });
    return path.dirname(postgres);
  } catch {
    // conda's build cannot be moved. A process of its own keeps the other cache from this one's tools.
    const tools = JSON.stringify(path.join(REPOSITORY, "dist/src/local/tools.js"));
    const install = `require(${tools}).ensureTool("postgres").then(console.log)`;
    const env = { ...process.env, CDKTF_FISSION_CACHE: path.join(directory, "tools") };
    return path.dirname((await run(process.execPath, ["-e", install], { env })).stdout.trim());
  }
}

export async function startPostgres(): Promise<Postgres> {
  const directory = await temporaryDirectory();
  if (ACCOUNT) await fs.chown(directory, ACCOUNT.uid, ACCOUNT.gid);
  const programs = await usablePrograms(directory);
  const options = { ...ACCOUNT, cwd: directory, env: { PATH: process.env.PATH, LC_ALL: "C" } };

  // It has what Terraform, a shell or a connection URL might mangle.
  const password = `${randomUUID()} '"$(x)\${y}@/`;
  await fs.writeFile(path.join(directory, "password"), password);
  const access = [`--username=${USER}`, "--pwfile=password", "--auth=scram-sha-256"];
  await run(path.join(programs, "initdb"), ["--pgdata=data", "--encoding=UTF8", "--no-sync", ...access], options);

  const port = await getPort({ host: HOST });
  const listening = ["-h", HOST, "-p", String(port), "-k", ""];
  const server = spawn(path.join(programs, "postgres"), ["-D", "data", "-F", ...listening], options);
  const closed = once(server, "close");
  let log = "";
  server.stderr.on("data", (chunk) => (log += chunk));
  const stop = async (): Promise<void> => {
    server.kill("SIGINT");
    await closed;
    await fs.rm(directory, { recursive: true, force: true });
  };
  try {
    await eventually(() => {
      if (!log.includes("ready to accept connections")) throw new Error(`PostgreSQL did not start:\n${log}`);
    });
  } catch (error) {
    await stop();
    throw error;
  }
  return { host: HOST, port, database: "postgres", user: USER, password, stop };
}
