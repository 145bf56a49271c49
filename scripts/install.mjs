/** Installs the dependencies of a fresh clone, so that `npm test` and `npm run demo` need no step before them. */
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules")) {
  const args = ["ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", args, { stdio: "inherit" });
}
