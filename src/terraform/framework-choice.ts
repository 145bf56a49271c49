/** Finds out which framework the app is on. Both are optional peers, and a project may have both. */
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { UserError } from "../base/user-error";
import { type FrameworkName, FRAMEWORKS } from "../contracts/frameworks";

function isInstalled(name: FrameworkName): boolean {
  try {
    require.resolve(name);
    return true;
  } catch {
    return false;
  }
}

/** What the nearest package.json depends on. An app runs in its project's folder. */
function declaredPackages(directory: string): object {
  const file = path.join(directory, "package.json");
  if (!existsSync(file)) return directory === path.dirname(directory) ? {} : declaredPackages(path.dirname(directory));
  const { dependencies, devDependencies } = JSON.parse(readFileSync(file, "utf8").trim()) as Record<string, object>;
  return { ...dependencies, ...devDependencies };
}

export function chooseFramework(): FrameworkName {
  const [first, second] = FRAMEWORKS.filter(isInstalled);
  if (!first) {
    throw new UserError(
      "cdktf-fission needs CDKTF or CDK Terrain installed beside it. Run `npm install cdktf` or `npm install cdktn`.",
    );
  }
  if (!second) return first;
  // The manifest comes first: an app may import this library before its framework.
  const declared = declaredPackages(process.cwd());
  const [only, other] = FRAMEWORKS.filter((name) => name in declared);
  if (only && !other) return only;
  return FRAMEWORKS.find((name) => require.resolve(name) in require.cache) ?? first;
}
