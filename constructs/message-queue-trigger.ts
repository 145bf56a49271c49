import type { Construct } from "constructs";
import { DEFAULTS, withDefaults } from "../src/fission/defaults";
import { type MessageQueueType, QUEUES } from "../src/fission/events/queues";
import type { Spec } from "../src/fission/kinds";
import { type DynamicFields, isToken } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import { checkRange, strict } from "./checks/check";
import { reference } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { leftOut } from "./identity/adoption";
import { needChartFeature } from "./installing/needs";
import type { MessageQueueTriggerProps } from "./interfaces/queue";
import { addDelivery } from "./routing/delivery";
import { byName, Trigger, triggerShape } from "./trigger";
import { nameOf } from "./workloads/secret-variables";
import { configSource } from "./workloads/workload";

export type { MessageQueueTriggerProps, MessageQueueType };

const schema = strict<MessageQueueTriggerProps>({
  ...triggerShape,
  function: reference("Function"),
  type: is.literal(is.oneOf(Object.keys(QUEUES))),
  keda: is.flag.optional(),
  topic: is.text,
  responseTopic: is.text.optional(),
  errorTopic: is.text.optional(),
  metadata: is.textMap.optional(),
  secret: configSource.optional(),
  maxRetries: is.integer(0).optional(),
  contentType: is.text.optional(),
  pollingIntervalSeconds: is.integer(1).optional(),
  cooldownSeconds: is.integer(0).optional(),
  minConsumers: is.integer(0).optional(),
  maxConsumers: is.integer(1).optional(),
  privateRoute: is.flag.optional(),
  leaveFailuresToBroker: is.flag.optional(),
});

const KEDA_PROPS = [
  "metadata",
  "secret",
  "pollingIntervalSeconds",
  "cooldownSeconds",
  "minConsumers",
  "maxConsumers",
  "privateRoute",
] as const;

/** Calls a function with each message of a queue. The cluster needs KEDA, unless `keda` is false. */
export class MessageQueueTrigger extends Trigger {
  readonly resource: TerraformResource;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: MessageQueueTriggerProps,
  ) {
    super(scope, id, { kind: "MessageQueueTrigger", schema }, props);
    const { type, topic, responseTopic, errorTopic, keda = true } = props;
    if (!keda) this.checkWithoutKeda(props);
    const settings = withDefaults(props, DEFAULTS.queue);
    const queue = QUEUES[type];
    for (const [prop, value] of Object.entries({ topic, responseTopic, errorTopic })) {
      if (value === undefined || isToken(value)) continue;
      if (!queue.topic.test(value)) fail(this, `${prop} is "${value}", but for ${type} it must be ${queue.topicForm}.`);
      if (prop !== "topic" && value === topic)
        fail(this, `${prop} is the topic itself, so each message would cause another. Use a second topic.`);
    }
    checkRange(this, settings, "minConsumers", "maxConsumers");
    const delivery = addDelivery(this, props, () => outline());
    const metadata = { ...(queue.topicKey && { [queue.topicKey]: topic }), ...props.metadata, ...delivery.overrides };
    const scaler = {
      metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
      secret: props.secret && nameOf(props.secret),
      pollingInterval: settings.pollingIntervalSeconds,
      cooldownPeriod: settings.cooldownSeconds,
      minReplicaCount: settings.minConsumers,
      maxReplicaCount: settings.maxConsumers,
    };
    const spec = (): DynamicFields<Spec<"MessageQueueTrigger">> => ({
      functionref: byName(props.function),
      mqtkind: keda ? "keda" : "fission",
      messageQueueType: type,
      topic,
      respTopic: responseTopic,
      errorTopic,
      maxRetries: settings.maxRetries,
      contentType: settings.contentType,
      ...(keda && scaler),
    });
    // For KEDA, Fission takes up only a new value for something that had one. The deploy sees to the overrides.
    const outline = (): unknown => {
      const sent = manifest.object.spec as Spec<"MessageQueueTrigger">;
      if (!keda) return sent.mqtkind;
      return [
        sent.messageQueueType,
        Object.keys(sent.metadata ?? {})
          .filter((key) => !(key in delivery.overrides))
          .sort(),
        !sent.respTopic,
        !sent.errorTopic,
        !sent.secret,
      ];
    };
    const handling = { hidden: delivery.overrides.httpEndpoint ? ["spec.metadata.httpEndpoint"] : undefined };
    const manifest = this.addTrigger(
      [props.function],
      () => ({ spec, handling, uses: delivery.dependencies() }),
      outline,
    );
    this.resource = manifest.resource;
    if (props.enabled !== false) needChartFeature(this, keda ? "keda" : "kafka");
  }

  /** @internal */
  protected override undeclared(): Description["undeclared"] {
    return leftOut(this.props, {
      keda: "mqtkind",
      maxRetries: "maxRetries",
      contentType: "contentType",
      pollingIntervalSeconds: "pollingInterval",
      cooldownSeconds: "cooldownPeriod",
      minConsumers: "minReplicaCount",
      maxConsumers: "maxReplicaCount",
    });
  }

  private checkWithoutKeda(props: MessageQueueTriggerProps): void {
    if (props.type !== "kafka") fail(this, `Fission reads ${props.type} only through KEDA. Remove keda: false.`);
    const misplaced = KEDA_PROPS.find((prop) => props[prop] !== undefined);
    if (misplaced) fail(this, `${misplaced} has no effect with keda: false. Remove it.`);
  }
}
