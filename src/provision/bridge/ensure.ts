import { sha256Hex } from "../../base/bytes";
import { ignoring } from "../../cluster/api/errors";
import type { Metadata, ObjectOf, Stored } from "../../cluster/api/objects";
import { rollbackOf } from "../../cluster/deployed/releases";
import type { Deployer } from "../../contracts/step-inputs";
import { executorOf } from "../../fission/components/workloads";
import type { Kind } from "../../fission/kinds";
import { LABELS } from "../../fission/labels";
import { shorten } from "../../fission/names";
import { functionCopy } from "../../shipping/copies";
import type { LiveObjects } from "../../shipping/live-objects";
import { keepCode, ownerReference } from "../../shipping/releases/kept-code";
import { rollOutDeployment } from "../../shipping/serving/deployment";
import type { Journal } from "../journal";
import { ifAble } from "../run";

/** The same each time, so that a second try finds the first one's copy. */
export const copyNameOf = ({ name, uid = "" }: Metadata): string =>
  `${shorten(name, 26)}-bridge-${sha256Hex(uid).slice(0, 8)}`;

/** Creates a copy that goes with the stack, or finds the one that an earlier try has made. */
export async function ensureCopy<K extends Kind>(
  live: LiveObjects,
  journal: Journal,
  kind: K,
  object: ObjectOf<K>,
): Promise<Stored<K>> {
  const { cluster } = live;
  const namespace = object.metadata.namespace!;
  const ownerReferences = await live.once(["owners", namespace], () => journal.ownersIn(namespace));
  const metadata = { ...object.metadata, ownerReferences };
  return (
    (await cluster.create(kind, { ...object, metadata }).catch(ignoring("conflict"))) ??
    (await cluster.get(kind, metadata))!
  );
}

/** Copies a function, into `environment` if that is given. Returns the name of the copy once that can answer. */
export async function ensureStandIn(
  live: LiveObjects,
  journal: Journal,
  fn: Stored<"Function">,
  deployer: Deployer,
  environment?: string,
): Promise<string> {
  const { name: path, namespace, labels } = fn.metadata;
  // A copy of a copy stands for the same function.
  const copy = functionCopy(fn, copyNameOf(fn.metadata), { [LABELS.bridge]: labels?.[LABELS.bridge] ?? path }, true);
  const spec = environment ? { ...copy.spec, environment: { name: environment, namespace } } : copy.spec;
  const made = await ensureCopy(live, journal, "Function", { ...copy, spec });
  // The code of one that is rolled back would go with its releases.
  const kept = rollbackOf(fn)?.code.package;
  const code = kept && (await live.find("Package", { name: kept, namespace }));
  if (code) await keepCode(live.cluster, code, [ownerReference("Function", made.metadata)]);
  // A deployer who may not see Fission's pods still makes it, and its first calls wait for a pod.
  if (executorOf(made) !== "poolmgr")
    await ifAble("omit", async () =>
      rollOutDeployment(await live.fission({ ...deployer, namespace }), made, { path, waits: true }),
    );
  return made.metadata.name;
}
