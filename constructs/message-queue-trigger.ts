import type { Construct } from "constructs";
import { DEFAULTS, withDefaults } from "../src/fission/defaults";
import { type MessageQueueType, QUEUES } from "../src/fission/events/queues";
import type { Spec } from "../src/fission/kinds";
import { fissionFrom } from "../src/fission/releases";
import { isToken } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import { checkRange, strict } from "./checks/check";
import { reference } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { warn } from "./checks/warnings";
import { leftOut } from "./identity/adoption";
import { needChartFeature } from "./installing/needs";
import type { TriggerProps } from "./interfaces/common";
import type { ICallable } from "./interfaces/function";
import type { ConfigSource } from "./interfaces/resources";
import { releaseOf, settingsOf } from "./scopes/settings";
import { byName, Trigger, triggerShape } from "./trigger";
import { nameOf } from "./workloads/secret-variables";
import { configSource } from "./workloads/workload";

export type { MessageQueueType };

/** The props of a `MessageQueueTrigger`. */
export interface MessageQueueTriggerProps extends TriggerProps {
  /** The function that gets each message. */
  readonly function: ICallable;
  /** The kind of queue. */
  readonly type: MessageQueueType;
  /**
   * With false, Fission's own Kafka consumer reads the topic. That needs `kafka.enabled` and the brokers in Fission's
   * Helm values, and takes none of the props for KEDA's scaler and consumers.
   * @default true
   */
  readonly keda?: boolean;
  /** The topic, queue or stream to read. */
  readonly topic: string;
  /**
   * Where the function's responses go.
   * @default - nowhere
   */
  readonly responseTopic?: string;
  /**
   * Where its failures go.
   * @default - nowhere
   */
  readonly errorTopic?: string;
  /**
   * The settings of KEDA's scaler for this type, such as Kafka's `bootstrapServers`. They show in plans.
   * @default - only the topic, under the scaler's own key for it
   */
  readonly metadata?: Readonly<Record<string, string>>;
  /**
   * The Secret whose keys are the scaler's credentials, such as RabbitMQ's `host`.
   * @default - no credentials
   */
  readonly secret?: ConfigSource;
  /**
   * How often a failed message is tried again.
   * @default 0
   */
  readonly maxRetries?: number;
  /**
   * The Content-Type that the function sees.
   * @default "application/json"
   */
  readonly contentType?: string;
  /**
   * How often KEDA looks for messages.
   * @default 30
   */
  readonly pollingIntervalSeconds?: number;
  /**
   * How long the queue must stay empty before KEDA scales the consumers to zero.
   * @default 300
   */
  readonly cooldownSeconds?: number;
  /**
   * How many consumers always run.
   * @default 0
   */
  readonly minConsumers?: number;
  /**
   * The most consumers that KEDA starts.
   * @default 100
   */
  readonly maxConsumers?: number;
}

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
});

const KEDA_PROPS = [
  "metadata",
  "secret",
  "pollingIntervalSeconds",
  "cooldownSeconds",
  "minConsumers",
  "maxConsumers",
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
    const metadata = { ...(queue.topicKey && { [queue.topicKey]: topic }), ...props.metadata };
    const scaler = {
      metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
      secret: props.secret && nameOf(props.secret),
      pollingInterval: settings.pollingIntervalSeconds,
      cooldownPeriod: settings.cooldownSeconds,
      minReplicaCount: settings.minConsumers,
      maxReplicaCount: settings.maxConsumers,
    };
    const spec = (): Spec<"MessageQueueTrigger"> => ({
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
    // For KEDA, Fission takes up only a new value for something that had one.
    const outline = (): unknown => {
      const sent = manifest.object.spec as Spec<"MessageQueueTrigger">;
      if (!keda) return sent.mqtkind;
      return [
        sent.messageQueueType,
        Object.keys(sent.metadata ?? {}).sort(),
        !sent.respTopic,
        !sent.errorTopic,
        !sent.secret,
      ];
    };
    const manifest = this.addTrigger([props.function], () => ({ spec }), outline);
    this.resource = manifest.resource;
    if (props.enabled === false) return;
    needChartFeature(this, keda ? "keda" : "kafka");
    // With an Installation, the user has had to choose.
    const { installation } = settingsOf(this);
    if (keda && !installation && releaseOf(this).has("internalRouter")) {
      const message =
        `KEDA's connectors do not sign their calls, so ${fissionFrom("internalRouter")} answer them with 401, and Redis then ` +
        "loses the message. Queues need internalAuth.enabled: false in Fission's Helm values, with which any pod can call any function.";
      warn(this, undefined, "unsigned-queue", message);
    }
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
