/** Waits until a queue trigger or a subscription acts as it is written. */
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import { ignoring } from "../../cluster/api/errors";
import type { Stored } from "../../cluster/api/objects";
import { withCursors } from "../../cluster/components/store";
import { awaitDeployment, type Deployment, hasRolledOut, stuckReasonOf } from "../../cluster/pods";
import type { Session } from "../../cluster/session";
import { BUILT_IN_TOPICS, OVERRIDES, variableFor } from "../../fission/events/queues";

const START_SECONDS = 60;
const ROLLOUT_SECONDS = 300;
const NUDGE_KEY = "cdktfFissionNudge";
const NUDGE_MS = 500;
/** For when `deleteWithConsumers` could not wait long enough. */
const MAKE_AGAIN = "If this deploy replaced the trigger, delete it with kubectl and deploy again.";

type Trigger = Stored<"MessageQueueTrigger">;

/** By a list, which is what a deployer's role allows. */
async function consumersOf(
  cluster: Session["cluster"],
  { metadata: { name, namespace } }: Trigger,
): Promise<Deployment | undefined> {
  return (await cluster.list("Deployment", { namespace, labelSelector: `app=${name}` })).find(
    ({ metadata }) => metadata.name === name,
  );
}

/** Fission's own variables come first, and an override is a second one of the same name. */
function hasOverrides({ spec }: Deployment, { spec: { metadata = {} } }: Trigger): boolean {
  const variables = (spec?.template.spec?.containers[0]?.env ?? []).filter(({ valueFrom }) => !valueFrom);
  return OVERRIDES.every((key) => {
    const [, override] = variables.filter(({ name }) => name === variableFor(key));
    return (override && (override.value ?? "")) === metadata[key];
  });
}

/**
 * Fission overlooks a key that `metadata` has gained or lost. But it remembers the whole spec after a write in which it
 * sees no change, and goes by that when it next sees one.
 */
async function awaitOverrides({ cluster }: Session, path: string, trigger: Trigger): Promise<void> {
  const { metadata } = trigger;
  const nudge = (value: string | null): Promise<unknown> =>
    cluster.patch("MessageQueueTrigger", metadata, { spec: { metadata: { [NUDGE_KEY]: value } } });
  let [nudges, hasDeployment] = [0, false];
  const isCurrent = await until(START_SECONDS, async () => {
    const deployment = await consumersOf(cluster, trigger);
    hasDeployment = deployment?.metadata.ownerReferences?.[0]?.uid === metadata.uid;
    if (!hasDeployment || hasOverrides(deployment!, trigger)) return hasDeployment;
    await sleep(NUDGE_MS);
    // In turn it is gone, new, and changed.
    return void (await nudge([null, "new", "changed"][++nudges % 3] ?? null));
  });
  if (nudges > 0 || trigger.spec.metadata?.[NUDGE_KEY]) await nudge(null);
  if (isCurrent) return;
  const secret = trigger.spec.secret ? ` Check that the Secret ${trigger.spec.secret} exists.` : "";
  const what = hasDeployment
    ? "has not given its consumers their new settings."
    : `has made no consumer for it.${secret} ${MAKE_AGAIN}`;
  throw new UserError(`${path}: Fission ${what} The log of mqtrigger-keda may say why.`);
}

async function awaitConsumers(session: Session, path: string, trigger: Trigger): Promise<void> {
  const { cluster } = session;
  const { metadata } = trigger;
  await awaitOverrides(session, path, trigger);
  const findScaler = async (): Promise<Stored<"ScaledObject"> | undefined> => {
    const scaler = await cluster.get("ScaledObject", metadata);
    return scaler?.metadata.ownerReferences?.[0]?.uid === metadata.uid ? scaler : undefined;
  };
  const isSeen = async (): Promise<boolean> => Boolean((await findScaler())?.status?.conditions?.length);
  if ((await until(START_SECONDS, isSeen).then(Boolean, ignoring("forbidden"))) === false)
    throw new UserError(
      (await findScaler())
        ? `${path}: KEDA has not taken it up in ${START_SECONDS} s. Check that KEDA's operator runs, and watches this namespace.`
        : `${path}: Fission has made no ScaledObject for it. ${MAKE_AGAIN}`,
    );
  // An old consumer needs its old route. Where it cannot start either, as while the broker is away, nothing was at work.
  let isNoneAtWork = false;
  const find = (): Promise<Deployment | undefined> => consumersOf(cluster, trigger);
  await awaitDeployment(cluster, {
    subject: `${path}: its consumer`,
    seconds: ROLLOUT_SECONDS,
    find,
    isDone: (each) => isNoneAtWork || hasRolledOut(each, 0),
    inspect: (pods) => void (isNoneAtWork = pods.length > 0 && pods.every(stuckReasonOf)),
  });
}

export async function awaitQueue(session: Session, path: string, trigger: Trigger): Promise<void> {
  const { metadata, spec } = trigger;
  if (spec.mqtkind === "keda") return awaitConsumers(session, path, trigger);
  if (spec.messageQueueType !== BUILT_IN_TOPICS) return;
  await withCursors(session, async (cursors) => {
    if (!(await until(START_SECONDS, async () => (await cursors.of(metadata.name)) !== undefined)))
      throw new UserError(
        `${path}: Fission has not started it in ${START_SECONDS} s. The log of mqtrigger-statestore may say why.`,
      );
  });
}
