/** The step before any deletion. Copies answer for the Functions and triggers that are about to go. */
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/user-error";
import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";
import type { Metadata, ObjectOf, Stored } from "../../cluster/api/objects";
import type { LiveFission } from "../../cluster/components/live-fission";
import { type BridgeInput, SPARES } from "../../contracts/step-inputs";
import { executorOf, poolSizeOf } from "../../fission/components/workloads";
import { PRIVATE_PREFIX } from "../../fission/events/private-urls";
import type { Kind } from "../../fission/kinds";
import { LABELS, OUTLINE_ANNOTATION, STACK_ANNOTATION } from "../../fission/labels";
import { withoutSuffix } from "../../fission/names";
import { functionsOf } from "../../fission/triggers";
import { tasksOf } from "../../fission/workflows/graph";
import { environmentCopy, metadataCopy, triggerCopy } from "../../shipping/copies";
import { Journal } from "../journal";
import { ifAble } from "../run";
import { LiveObjects } from "../../shipping/live-objects";
import { awaitColdStarts } from "../../shipping/serving/cold-starts";
import { awaitPool } from "../../shipping/serving/environments";
import { ROUTER_LAG_MS } from "../../shipping/serving/routes";
import { awaitStoredCalls } from "../../shipping/serving/stored-calls";
import { endOwnRollouts } from "../check/rollouts";
import { deleteWithConsumers } from "./consumers";
import { copyNameOf, ensureCopy, ensureStandIn } from "./ensure";
import { isCopy } from "./events";
import { refuseStrandedState } from "./keyspaces";
import { ownTriggers, repoint, type Trigger } from "./repoint";
import { lullOf, pausing } from "./schedules";
import { handOverSubscriptions } from "./subscriptions";
import { awaitRuns, ownWorkflows, repointWorkflows } from "./workflows";

const labelsOf = ({ name }: Metadata): Record<string, string> => ({ [LABELS.bridge]: name });

/** Time to create the copies of schedules and delete the originals. */
const SWAP_SECONDS = 3;

class Bridge {
  private readonly live: LiveObjects;

  constructor(
    private readonly cluster: Cluster,
    private readonly journal: Journal,
    private readonly input: BridgeInput,
    private readonly namespace: string,
  ) {
    this.live = new LiveObjects(cluster);
  }

  async build(): Promise<void> {
    const { cluster, journal, live, namespace } = this;
    const session = { cluster, namespace, fissionNamespace: this.input.fissionNamespace };
    const staying = this.input.staying.filter((each) => each.namespace === namespace);
    await endOwnRollouts(live, this.input, namespace);
    const all = await live.list("Function", namespace);
    refuseStrandedState(journal, staying, all);
    const triggers = await ownTriggers(cluster, this.journal, namespace);
    const workflows = await ownWorkflows(cluster, journal, namespace);
    const called = new Set([
      ...triggers.flatMap(({ object }) => functionsOf(object.spec.functionref)),
      ...workflows.flatMap(({ spec }) => tasksOf(spec)),
    ]);
    const functions = all.filter(({ metadata }) => called.has(metadata.name));
    const copies = await Promise.all(functions.map((fn) => this.copyIfLeaving(fn)));
    const names = new Map(
      functions.flatMap(({ metadata }, index) => (copies[index] ? [[metadata.name, copies[index]]] : [])),
    );

    // A starter's copy starts the Workflow that has the copy's name.
    for (const { metadata, spec } of workflows.filter(({ metadata }) => names.has(metadata.name)))
      await this.ensure("Workflow", {
        metadata: metadataCopy(metadata, names.get(metadata.name)!, labelsOf(metadata)),
        spec,
      });
    if (workflows.length > 0) await repointWorkflows(cluster, journal, namespace, names);
    await Promise.all(triggers.map((trigger) => repoint(cluster, trigger, names).catch(ignoring("not-found"))));
    const leaving = (await ownTriggers(cluster, this.journal, namespace)).filter(
      (trigger) =>
        this.isLeaving(trigger.kind, trigger.object.metadata) || this.mayGoBackEarly(trigger, [...names.values()]),
    );
    const copyTriggers = async (): Promise<void> => {
      await lullOf(leaving, SWAP_SECONDS);
      await Promise.all(leaving.map((trigger) => this.copyTrigger(trigger)));
    };
    await handOverSubscriptions(session, journal, staying, leaving, copyTriggers, copyNameOf);
    const replaced = leaving.filter(
      ({ kind, object: { metadata, spec } }) =>
        "mqtkind" in spec && spec.mqtkind === "keda" && this.stays(kind, metadata.name),
    );
    await Promise.all(replaced.map(({ object }) => deleteWithConsumers(cluster, object.metadata)));
    if (names.size + leaving.length > 0) await sleep(ROUTER_LAG_MS);
    const going = all.map(({ metadata }) => metadata).filter((metadata) => this.isLeaving("Function", metadata));
    await ifAble("omit", async () => {
      await awaitRuns(
        session,
        going.map(({ name }) => name),
        "so nothing was deleted",
      );
      if (going.length > 0) await awaitStoredCalls(session);
    });
    for (const fn of functions.filter(({ metadata }) => names.has(metadata.name)))
      await this.watching((fission) => awaitColdStarts(fission, fn));
  }

  private async copyTrigger({ kind, object }: Trigger): Promise<void> {
    const { metadata } = object;
    const copy = triggerCopy(object, copyNameOf(metadata), labelsOf(metadata));
    if (kind !== "TimeTrigger") return void (await this.ensure(kind, copy));
    const schedule = copy as ObjectOf<"TimeTrigger">;
    await this.ensure(kind, pausing(schedule));
    // By the time that Terraform deletes it, both might have run.
    await this.cluster.delete(kind, metadata);
    await this.cluster.patch(kind, schedule.metadata, { spec: { cron: schedule.spec.cron } });
  }

  /** A deployer who may not see Fission's pods still makes the copies, and their first calls wait for a pod. */
  private watching<T>(work: (fission: LiveFission) => Promise<T>): Promise<T | undefined> {
    return ifAble("omit", async () => work(await this.live.fission({ ...this.input, namespace: this.namespace })));
  }

  private stays(kind: Kind, name: string, outline?: string): boolean {
    const found = this.input.staying.find(
      (each) => each.kind === kind && each.namespace === this.namespace && each.name === name,
    );
    return found !== undefined && !(outline && found.outline && outline !== found.outline);
  }

  /** Only an object with a fixed name has the stack's annotation. Terraform deletes the others last. */
  private isLeaving(kind: Kind, metadata: Metadata): boolean {
    const { name, annotations = {} } = metadata;
    return (
      this.journal.isOwn(metadata) &&
      STACK_ANNOTATION in annotations &&
      !this.stays(kind, name, annotations[OUTLINE_ANNOTATION])
    );
  }

  /** A private route does not wait for its function. So a revert points it back there before that exists again. */
  private mayGoBackEarly(trigger: Trigger, copies: readonly string[]): boolean {
    const { spec } = trigger.object;
    const isPrivate = "prefix" in spec && spec.prefix?.startsWith(PRIVATE_PREFIX) && !isCopy(trigger);
    return Boolean(isPrivate) && copies.includes(spec.functionref.name);
  }

  /** A Deployment's private Environment has a suffix and no pool, and is deleted first too. */
  private isEnvironmentLeaving({ metadata, spec }: Stored<"Environment">): boolean {
    if (!this.journal.isOwn(metadata) || metadata.labels?.[LABELS.bridge]) return false;
    if (STACK_ANNOTATION in metadata.annotations!) return this.isLeaving("Environment", metadata);
    return poolSizeOf(spec) === 0 && !this.stays("Environment", withoutSuffix(metadata.name));
  }

  private ensure<K extends Kind>(kind: K, object: ObjectOf<K>): Promise<Stored<K>> {
    return ensureCopy(this.live, this.journal, kind, object);
  }

  /** Returns the name of the copy once that can answer. */
  private async copyIfLeaving(fn: Stored<"Function">): Promise<string | undefined> {
    const { namespace, live } = this;
    if (!this.journal.isOwn(fn.metadata)) return undefined;
    const environment = await live.find("Environment", { name: fn.spec.environment.name, namespace });
    const leaving = environment && this.isEnvironmentLeaving(environment) ? environment : undefined;
    if (!leaving && !this.isLeaving("Function", fn.metadata)) return undefined;
    if (executorOf(fn) !== "poolmgr" && (await this.watching((fission) => this.isDown(fission, fn)))) return undefined;
    try {
      const name = leaving && (await live.once(["copy", leaving.metadata.uid], () => this.copyEnvironment(leaving)));
      return await ensureStandIn(live, this.journal, fn, this.input, name);
    } catch (error) {
      // One that cannot start must not keep itself from being removed.
      if (error?.constructor !== UserError) throw error;
      return undefined;
    }
  }

  private async isDown(fission: LiveFission, { metadata }: Stored<"Function">): Promise<boolean> {
    const selection = { namespace: fission.podNamespace, labelSelector: `functionUid=${metadata.uid}` };
    const [deployment] = await this.cluster.list("Deployment", selection);
    return Boolean(deployment?.spec?.replicas) && !deployment?.status?.availableReplicas;
  }

  private async copyEnvironment(environment: Stored<"Environment">): Promise<string> {
    const { metadata } = environment;
    const made = await this.ensure(
      "Environment",
      environmentCopy(environment, copyNameOf(metadata), labelsOf(metadata)),
    );
    await this.watching((fission) => awaitPool(fission, made, { path: metadata.name }));
    return made.metadata.name;
  }
}

export async function bridge(cluster: Cluster, input: BridgeInput): Promise<void> {
  const journal = await Journal.read(cluster, input);
  const { entries } = journal;
  // As when the whole stack is destroyed.
  if (entries?.turn.names === input.names) return;
  for (const namespace of new Set(input.staying.map((each) => each.namespace)))
    await new Bridge(cluster, journal, input, namespace).build();
  if (!entries) return;
  const { number, unfinished = 0 } = entries.turn;
  // A resource whose destruction has failed stays in the state, so the last one is never used up.
  const used = unfinished + 1 < SPARES ? 1 : 0;
  await journal.write({
    ...entries,
    turn: { number: number + used, names: input.names, unfinished: unfinished + used },
  });
  if (!used)
    throw new UserError(
      "Several deploys in a row have changed names and not ended, so this one has only made the copies that answer " +
        "during a rename. Nothing that answers was removed. Deploy again.",
    );
}
