/** Feeds and reads topics. */
import { UserError } from "../../base/user-error";
import { TOPIC_PATH, type TopicEvent } from "../../fission/events/background";
import { BUILT_IN_TOPICS } from "../../fission/events/queues";
import { parsed, withService } from "../components/services";
import { type Delivery, feedQueue } from "../deployed/local-records";
import type { Session } from "../session";
import { requireOn } from "./requirements";

/** Returns what each queue trigger made of it. A Topic's subscribers get it later, so there are none for those. */
export async function publish(session: Session, topic: string, body: Buffer, contentType: string): Promise<Delivery[]> {
  const { cluster, namespace } = session;
  const readers = (await cluster.list("MessageQueueTrigger", { namespace })).filter(({ spec }) => spec.topic === topic);
  if (readers.length === 0)
    throw new UserError(
      `Nothing in namespace "${namespace}" reads the topic "${topic}". \`cdktf-fission list\` shows what does.`,
    );
  const queue = readers.find(({ spec }) => spec.messageQueueType !== BUILT_IN_TOPICS);
  if (queue) {
    const deliveries = await feedQueue(session, topic, body);
    if (deliveries) return deliveries;
    throw new UserError(
      `"${topic}" is on ${queue.spec.messageQueueType}, so publish there with that broker's own client. Only the local cluster takes a message without it.`,
    );
  }
  await requireOn(session, "backgroundCalls");
  const request = { query: { namespace, topic }, headers: { "content-type": contentType }, body };
  await withService(session, "router", (call) => call(`${TOPIC_PATH}/publish`, request));
  return [];
}

/** The last 100 that Fission still has, oldest first. */
export async function peek(session: Session, topic: string): Promise<TopicEvent[]> {
  await requireOn(session, "backgroundCalls");
  const query = { namespace: session.namespace, topic, limit: "100" };
  const answer = await withService(session, "router", (call) => call(`${TOPIC_PATH}/peek`, { query }));
  return parsed<{ events: TopicEvent[] | null }>(answer)?.events ?? [];
}
