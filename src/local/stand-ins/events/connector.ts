/** Delivers one message as a queue's connector would, with no broker. */
import { settingOf, type Stored } from "../../../cluster/api/objects";
import type { Delivery } from "../../../cluster/deployed/local-records";
import { maskPrivateUrls } from "../../../fission/events/private-urls";
import { BUILT_IN_TOPICS } from "../../../fission/events/queues";
import { LOOPBACK } from "../../../base/loopback";
import type { Context } from "../../context";
import type { ServicePorts } from "../../hosts/cluster-dns";
import { type Answer, type CallFunction, request } from "./caller";

export class Connector {
  /** Known once every stand-in has its port. */
  services: ServicePorts = {};

  constructor(
    private readonly context: Context,
    private readonly call: CallFunction,
  ) {}

  feed(namespace: string, topic: string, message: Buffer): Promise<Delivery[]> {
    const readers = this.context.store
      .list("MessageQueueTrigger")
      .filter(
        ({ metadata, spec }) =>
          metadata.namespace === namespace && spec.topic === topic && spec.messageQueueType !== BUILT_IN_TOPICS,
      );
    return Promise.all(readers.map((trigger) => this.deliver(trigger, message)));
  }

  /** KEDA's goes by the variables of its Deployment, and does not sign. Fission's own for Kafka has none. */
  private async deliver({ metadata, spec }: Stored<"MessageQueueTrigger">, body: Buffer): Promise<Delivery> {
    const pod =
      spec.mqtkind === "keda" ? (await this.context.api.get("Deployment", metadata))?.spec?.template.spec : undefined;
    const own: Record<string, string | undefined> = {
      ERROR_TOPIC: spec.errorTopic,
      RESPONSE_TOPIC: spec.respTopic,
      MAX_RETRIES: String(spec.maxRetries ?? 0),
    };
    const setting = (name: string): string | undefined => (pod ? settingOf(pod, name) : own[name]);
    const headers = {
      "content-type": spec.contentType ?? "",
      [pod ? "keda-topic" : "x-fission-mqtrigger-topic"]: spec.topic,
    };
    const attempt = (): Promise<Answer> => {
      if (!pod) return this.call({ namespace: metadata.namespace, name: spec.functionref.name }, { headers, body });
      const { hostname, port, pathname } = new URL(setting("HTTP_ENDPOINT")!);
      const local = this.services[hostname]?.[Number(port || 80)];
      if (!local) throw new Error(`The local cluster has no Service ${hostname}.`);
      return request(`http://${LOOPBACK}:${local}`, pathname, { headers, body });
    };
    for (let attempts = 1; ; attempts++) {
      const { status, body: answer } = await attempt();
      if (status >= 300 && attempts <= Number(setting("MAX_RETRIES"))) continue;
      const passedTo = setting(status < 300 ? "RESPONSE_TOPIC" : "ERROR_TOPIC");
      return { trigger: metadata.name, attempts, status, body: maskPrivateUrls(answer.toString()), passedTo };
    }
  }
}
