/** Where each subscription is in its topic. Only Fission's embedded store tells. */
import { settingOf } from "../api/objects";
import type { Session } from "../session";
import { CHART_FEATURES } from "../../fission/components/chart";
import { componentPod } from "./features";
import { type CallService, parsed, withService } from "./services";

export class Cursors {
  constructor(
    private readonly call: CallService,
    private readonly namespace: string,
  ) {}

  /** The number of the topic's last event. */
  async headOf(topic: string): Promise<number> {
    const body = { stream: `topic/${this.namespace}/${topic}` };
    return parsed<{ head: number }>(await this.call("/v1/eventlog/head", { body }))?.head ?? 0;
  }

  /** The number of the last event that it has dealt with. Undefined until it has started. */
  async of(subscription: string): Promise<number | undefined> {
    const found = parsed<{ value: string }>(await this.call("/v1/kv/get", { body: this.keyOf(subscription) }));
    return found && Number(atob(found.value));
  }

  /** Has a subscription that is still to come start at the topic's present end, and not at a later one. */
  async reserve(subscription: string, topic: string): Promise<void> {
    if ((await this.of(subscription)) !== undefined) return;
    const body = { ...this.keyOf(subscription), value: btoa(String(await this.headOf(topic))), ifVersion: 0 };
    await this.call("/v1/kv/set", { body }).catch(async (error: unknown) => {
      if ((await this.of(subscription)) === undefined) throw error;
    });
  }

  private keyOf(subscription: string): object {
    return {
      scope: { Namespace: this.namespace, Owner: `messagequeuetrigger/${subscription}`, Keyspace: "cursor" },
      key: "cursor",
    };
  }
}

/** Undefined with an external store. */
export async function withCursors<T>(session: Session, work: (cursors: Cursors) => Promise<T>): Promise<T | undefined> {
  const consumer = await componentPod(session, CHART_FEATURES.topics.sign.deployment);
  if (settingOf(consumer, "STATESTORE_DRIVER") !== "client") return undefined;
  return withService(session, "statestore", (call) => work(new Cursors(call, session.namespace)));
}
