/** The library's own functions, from src/helpers/. Those of a namespace share an Environment. */
import fs from "node:fs";
import { packageFile } from "../../src/base/package-file";
import { kebabCase, shorten } from "../../src/fission/names";
import { perTarget } from "../../src/terraform/target";
import { Code } from "../code";
import { Environment } from "../environment";
import type { HandlerOptions, ReleaseOptions } from "../function-options";
import type { CommonProps } from "../interfaces/common";
import type { EnvironmentProps } from "../interfaces/environment";
import type { OwnedObject } from "../object";
import { Runtime } from "../runtime";
import { settingsOf } from "../scopes/settings";
import { helperEnvironments } from "./handler-description";

const environments = perTarget(() => new Map<string, Environment>());

/** Follows the stack alone, so that it stays when the first owner goes or is renamed. */
export function sharedNameFor({ target }: OwnedObject, word: string): string {
  return `${shorten(kebabCase(target.stack.node.id) || "stack", 24)}-${word}`;
}

type Helper = "gate" | "relay" | "starter";

export function helperRuntime(owner: OwnedObject): EnvironmentProps {
  const { helperImage: image, helperImagePullSecret: imagePullSecret } = settingsOf(owner);
  const runtime = image ? Runtime.custom({ image, basedOn: Runtime.NODE }) : Runtime.NODE;
  return { runtime, imagePullSecret, builder: false };
}

export function helperCode(helper: Helper): HandlerOptions & ReleaseOptions {
  const code = Code.fromInline(fs.readFileSync(packageFile(`dist/helper-${helper}.js`), "utf8"), "main.js");
  return { code, entrypoint: "main.handler", keepReleases: 0 };
}

export function environmentFor(owner: OwnedObject): Environment {
  const known = environments(owner.target);
  if (!known.has(owner.namespace)) {
    const place = { name: sharedNameFor(owner, "helpers"), namespace: owner.namespace };
    const props = { ...place, ...helperRuntime(owner), poolSize: 0 };
    known.set(owner.namespace, new Environment(owner, "Helpers", props));
    helperEnvironments.add(known.get(owner.namespace)!);
  }
  return known.get(owner.namespace)!;
}

export function helperProps(owner: OwnedObject, helper: Helper): CommonProps & HandlerOptions & ReleaseOptions {
  return { namespace: owner.namespace, environment: environmentFor(owner), ...helperCode(helper) };
}
