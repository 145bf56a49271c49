/** What a construct's props leave different from the object that it adopts. Each difference is patched or noted. */
import { isDeepStrictEqual } from "node:util";
import type { OwnedObject } from "../../constructs";
import { isToken } from "../terraform/expression";
import { type Found, Notes, type Notify } from "./found";
import { meaningOf } from "./meaning";
import type { Declaration } from "./model";
import { isTree, tidy } from "./tidy";

interface Difference {
  readonly path: readonly string[];
  readonly wanted: unknown;
}

/** The Package has a new name, and its archive is made anew. */
const REMADE = /^spec\.(package\.packageref|source|deployment)\b/;

/** What the library adds on purpose, and why. */
const ADDITIONS: readonly [path: RegExp, reason: string][] = [
  [
    /^spec\.podspec\.containers\.0\.readinessProbe$/,
    "The library adds it, so that a new pod gets no call before it listens",
  ],
  [/^spec\.podspec\.terminationGracePeriodSeconds$/, "The library adds it, since Fission's executor crashes without"],
  [/^spec\.builder\.command$/, "The library adds it, since no official builder has Fission's default"],
  [/\.podspec\.containers$/, "The library lists the main container, as Fission's schema asks"],
  [
    /^spec\.InvokeStrategy\.ExecutionStrategy\.(hpaMetrics|TargetCPUPercent)$/,
    "The library states the autoscaler's CPU target in both of Fission's fields",
  ],
  [
    /^spec\.(timeout|invocation\.retry(\.maxAttempts)?|state\.keyspace|states\..+\.retry\.backoff\w+)$/,
    "The library states Fission's default",
  ],
  [/^spec\.metadata(\.\w+)?$/, "The library names the topic to KEDA's scaler too"],
];

const BUILDER_VARIABLES = ["CDKTF_FISSION_METADATA", "NPM_CONFIG_BIN_LINKS"];

function differences(path: readonly string[], wanted: unknown, actual: unknown): Difference[] {
  if (REMADE.test(path.join(".")) || isDeepStrictEqual(wanted, actual)) return [];
  if (!isTree(wanted) || !isTree(actual) || (Array.isArray(wanted) && wanted.length !== actual.length))
    return [{ path, wanted }];
  // The variables are compared in another order than they are sent in.
  if (path.at(-1) === "env") return [{ path, wanted }];
  return Object.keys({ ...wanted, ...actual }).flatMap((key) => differences([...path, key], wanted[key], actual[key]));
}

/** As the library would send it to a cluster that had no such object, less its own variables for the builder. */
function synthesized(construct: OwnedObject, wanted: Found): Found {
  const declared = JSON.stringify(wanted.spec);
  const isLibrarys = (item: unknown): boolean =>
    isTree(item) && BUILDER_VARIABLES.some((name) => item.name === name && !declared.includes(name));
  const text = JSON.stringify(construct.patchable!.object.spec, (_, value: unknown) =>
    isToken(value) ? undefined : Array.isArray(value) ? value.filter((item) => !isLibrarys(item)) : value,
  );
  return meaningOf(
    tidy(
      wanted.kind,
      { metadata: { name: wanted.name }, spec: JSON.parse(text) as unknown },
      wanted.namespace,
      new Notes(),
    ),
  );
}

export function settleDifferences(declaration: Declaration, construct: OwnedObject, notify: Notify): void {
  const object = declaration.adopted!;
  for (const refusal of declaration.refusals)
    notify("differs", undefined, `A patch stands in for a prop, since ${refusal}`);
  if (
    JSON.stringify(construct.patchable!.object.spec).includes('"httpEndpoint":') &&
    !JSON.stringify(object.spec).includes('"httpEndpoint":')
  )
    notify(
      "differs",
      "spec.metadata.httpEndpoint",
      "The library adds a private route, since Fission refuses the connector's own calls",
    );
  if (declaration.props.leaveFailuresToBroker)
    notify(
      "differs",
      undefined,
      "With leaveFailuresToBroker it keeps its connector's way of losing or repeating a failed message. See the manual's page on queues",
    );
  for (const { path, wanted } of differences(["spec"], object.spec, synthesized(construct, object).spec)) {
    const field = path.join(".");
    const [, addition] = (wanted === undefined && ADDITIONS.find(([pattern]) => pattern.test(field))) || [];
    if (addition) notify("differs", field, addition);
    else if (field === "spec.package.functionName")
      notify("differs", field, "It is spelled out for the package's files, and names the same handler");
    else declaration.patches.push({ path, value: wanted });
  }
}
