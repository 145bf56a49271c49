/** Fission keeps a subscription's place under its name, and starts a new name at the topic's end. */
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import type { Stored } from "../../cluster/api/objects";
import { type Cursors, withCursors } from "../../cluster/components/store";
import type { Session } from "../../cluster/session";
import type { BridgeInput } from "../../contracts/step-inputs";
import { BUILT_IN_TOPICS } from "../../fission/events/queues";
import type { Journal } from "../journal";
import { ifAble } from "../run";
import { isCopy } from "./events";
import { ownTriggers, type Trigger } from "./repoint";

const DRAIN_SECONDS = 120;

type Subscription = Stored<"MessageQueueTrigger">;

const subscriptionsIn = (triggers: readonly Trigger[]): Subscription[] =>
  triggers.map(({ object }) => object as Subscription).filter(({ spec }) => spec.messageQueueType === BUILT_IN_TOPICS);

/** Ends once it has dealt with every event that there is now. */
async function drain(cursors: Cursors, { metadata: { name }, spec: { topic } }: Subscription): Promise<void> {
  const head = await cursors.headOf(topic);
  const left = async (): Promise<number> => head - ((await cursors.of(name)) ?? head);
  if (await until(DRAIN_SECONDS, async () => (await left()) <= 0)) return;
  throw new UserError(
    `The subscription ${name} is to be replaced, and has ${await left()} events of ${topic} still to deliver, so it was not deleted. Deploy again once it has caught up.`,
  );
}

/** Runs `makeCopies`, and ends when the subscriptions among `leaving` can go with no event skipped. */
export async function handOverSubscriptions(
  session: Session,
  journal: Journal,
  staying: BridgeInput["staying"],
  leaving: readonly Trigger[],
  makeCopies: () => Promise<unknown>,
  copyNameOf: (metadata: Subscription["metadata"]) => string,
): Promise<void> {
  const { cluster, namespace } = session;
  const declared = staying.flatMap(({ name, data, ...each }) =>
    data?.topic && each.namespace === namespace ? { name, topic: data.topic } : [],
  );
  const own =
    declared.length > 0 ? subscriptionsIn(await ownTriggers(cluster, journal, namespace, ["MessageQueueTrigger"])) : [];
  const established = own.filter(({ metadata }) => !journal.isYoung(metadata)).map(({ metadata }) => metadata.name);
  const arriving = declared.filter(({ name }) => !established.includes(name));
  const going = subscriptionsIn(leaving);
  const moved = going.find(({ metadata }) => declared.some(({ name }) => name === metadata.name));
  if (moved) {
    throw new UserError(
      `The subscription ${moved.metadata.name} would take its place in ${moved.spec.topic} to another topic, and skip events there, so nothing was deleted. Give it another name.`,
    );
  }
  const isHandedOver =
    arriving.length > 0 &&
    (await ifAble("omit", () =>
      withCursors(session, async (cursors) => {
        for (const { name, topic } of arriving) await cursors.reserve(name, topic);
        for (const { metadata, spec } of going) await cursors.reserve(copyNameOf(metadata), spec.topic);
        await makeCopies();
        for (const subscription of going) await drain(cursors, subscription);
        return true;
      }),
    ));
  if (isHandedOver) return;
  if (arriving.length > 0 && going.length > 0) {
    throw new UserError(
      `This deploy removes the subscription ${going[0]!.metadata.name} and adds ${arriving[0]!.name}. That could skip events, since Fission's store is external or out of this deployer's reach, so nothing was deleted. ` +
        "For a rename, set name to the old one. Otherwise add the new subscription in one deploy, and remove the old in the next.",
    );
  }
  await makeCopies();
}

/** Before `copies` are deleted. Where the stack has no subscription left, none is owed an event. */
export async function drainCopies(session: Session, journal: Journal, copies: readonly Trigger[]): Promise<void> {
  const going = subscriptionsIn(copies);
  if (going.length === 0) return;
  const own = await ownTriggers(session.cluster, journal, session.namespace, ["MessageQueueTrigger"]);
  if (subscriptionsIn(own.filter((each) => !isCopy(each))).length === 0) return;
  await ifAble("omit", () =>
    withCursors(session, async (cursors) => {
      for (const subscription of going) await drain(cursors, subscription);
    }),
  );
}
