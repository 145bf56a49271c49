import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { UserError } from "../base/user-error";
import { DEV_FOLDER } from "../contracts/project-folder";
import { print } from "./output";
import { collect } from "./variable-options";

interface Flags {
  readonly subject?: string;
  readonly scope?: string[];
  readonly claims?: Record<string, unknown>;
  readonly dir: string;
}

function parseSubject(text: string): string {
  if (text) return text;
  throw new InvalidArgumentError("It cannot be empty.");
}

function parseClaims(text: string): Record<string, unknown> {
  try {
    const claims: unknown = JSON.parse(text);
    if (typeof claims === "object" && claims && !Array.isArray(claims)) return claims as Record<string, unknown>;
  } catch {
    // The same advice holds.
  }
  throw new InvalidArgumentError(`Write a JSON object, as in '{"role":"admin"}'.`);
}

export function register(program: Command): void {
  program
    .command("token")
    .description("print a token that only this project's local cluster accepts")
    .option("--subject <name>", 'its sub (default: "test")', parseSubject)
    .option(
      "--scope <scope>",
      "a scope that it has; repeat it for more",
      collect((text) => text.match(/\S+/g) ?? []),
    )
    .option("--claims <json>", "other claims, as a JSON object", parseClaims)
    .option("--dir <dir>", "folder that holds the cluster", path.join(DEV_FOLDER, "cluster"))
    .action(token);
}

async function token({ subject, scope, claims, dir }: Flags): Promise<void> {
  const { TestKey } = await import("../local/test-key.js");
  const key = await TestKey.foundIn(dir);
  if (!key) {
    throw new UserError(
      `${dir} has no key of a local cluster. Run \`cdktf-fission dev\` here first, or name the folder of \`local start\` with --dir.`,
    );
  }
  print(await key.sign({ subject, scopes: scope, claims }));
}
