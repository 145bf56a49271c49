/** Fission's builder has no git, and none of the user's keys. So a repository is fetched here, once for each commit. */
import fs from "node:fs";
import path from "node:path";
import { sha256Hex } from "../../base/bytes";
import { cached } from "../../base/cache";
import { UserError } from "../../base/user-error";
import { runProgram, withoutCredentials } from "../programs";
import type { Source } from "./requirement";

const COMMIT = /^[\da-f]{7,64}$/;

/** The same bytes on every machine. */
const PLAIN_CHECKOUT = ["-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "advice.detachedHead=false"];

/** Returns the folder of the project in it. */
export function checkOut(
  name: string,
  { url, revision = "HEAD", subdirectory = "." }: Source & { type: "git" },
): string {
  const git = (cwd: string, ...args: string[]): string =>
    runProgram("git", [...PLAIN_CHECKOUT, ...args], { purpose: `fetch ${name} from ${url}`, cwd });
  const commit = COMMIT.test(revision)
    ? revision
    : git(".", "ls-remote", "--", url, revision, `${revision}^{}`).match(/^\w+/gm)?.at(-1);
  if (!commit) throw new UserError(`${withoutCredentials(url)} has no "${revision}", which ${name} comes from.`);
  const root = cached(`git/${sha256Hex(withoutCredentials(url)).slice(0, 12)}-${commit}`, (scratch) => {
    const tree = path.join(scratch, "tree");
    git(scratch, "clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", url, tree);
    // A commit may be on no branch, as that of a pull request is.
    if (commit.length >= 40) git(tree, "fetch", "--quiet", "origin", commit);
    git(tree, "checkout", "--quiet", commit);
    if (fs.existsSync(path.join(tree, ".gitmodules"))) git(tree, "submodule", "update", "--init", "--recursive");
    fs.rmSync(path.join(tree, ".git"), { recursive: true });
    return tree;
  });
  return path.join(root, subdirectory);
}
