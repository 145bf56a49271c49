import { Construct } from "constructs";
import { sha256Hex } from "../src/base/bytes";
import { DEFAULTS } from "../src/fission/defaults";
import { BUILT_IN_TOPIC, BUILT_IN_TOPICS } from "../src/fission/events/queues";
import type { Spec } from "../src/fission/kinds";
import { NAME_LIMIT } from "../src/fission/limits";
import { defaultName, kebabCase, shorten } from "../src/fission/names";
import { isToken } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import { check, strict } from "./checks/check";
import { isTopic, namespace, reference } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { needChartFeature } from "./installing/needs";
import type { ITenant, TriggerProps } from "./interfaces/common";
import type { ICallable, ITopic } from "./interfaces/function";
import { requireFeature, settingsOf } from "./scopes/settings";
import { byName, Trigger, triggerShape } from "./trigger";

/** The props of a `Topic`. */
export interface TopicProps {
  /**
   * The topic's name.
   * @default - from the construct's path
   */
  readonly name?: string;
  /**
   * The namespace whose functions can publish and subscribe.
   * @default - `configure`'s
   */
  readonly namespace?: string | ITenant;
}

/** The options of `Topic.subscribe`. */
export interface SubscriptionOptions extends Omit<TriggerProps, "namespace"> {
  /**
   * How often a failed event is tried again, half a second apart. Later events wait meanwhile.
   * @default 3
   */
  readonly maxRetries?: number;
  /**
   * Gets an event that has failed for good.
   * @default - the topic whose name is this one's with `-failed` added
   */
  readonly errorTopic?: ITopic;
  /**
   * Gets the function's responses.
   * @default - nothing
   */
  readonly responseTopic?: ITopic;
}

const FAILED = "-failed";

const topicSchema = strict<TopicProps>({
  name: is
    .literal(
      is.textThat("1 to 242 letters, digits, ., _ and -", (name) => name !== "" && BUILT_IN_TOPIC.test(name + FAILED)),
    )
    .optional(),
  namespace: namespace.optional(),
});

const topic = is.must("a Topic", isTopic).optional();
const schema = strict<SubscriptionOptions & Pick<TriggerProps, "namespace">>({
  ...triggerShape,
  maxRetries: is.integer(0).optional(),
  errorTopic: topic,
  responseTopic: topic,
});

/** Fission keeps its place in the topic under its name, so another topic must mean another name. */
function subscriptionName(source: ITopic, subscriber: ICallable): string {
  const fn = isToken(subscriber.name) ? subscriber.node.path : subscriber.name;
  const hash = sha256Hex(`${source.name} ${fn}`).slice(0, 6);
  return `${shorten(kebabCase(`${fn}-on-${source.name}`), NAME_LIMIT - 7)}-${hash}`;
}

/** Calls one function with each event of a Topic, in order. */
export class Subscription extends Trigger {
  readonly resource: TerraformResource;

  /** @internal */
  constructor(source: ITopic, id: string, subscriber: ICallable, options: SubscriptionOptions) {
    const place = { name: options.name ?? subscriptionName(source, subscriber), namespace: source.namespace };
    super(source, id, { kind: "MessageQueueTrigger", schema }, { ...options, ...place });
    const { maxRetries = DEFAULTS.subscription.maxRetries, errorTopic, responseTopic } = options;
    for (const [prop, other] of Object.entries({ errorTopic, responseTopic })) {
      if (other?.name === source.name)
        fail(this, `${prop} is the topic itself, so each event would cause another. Use a second Topic.`);
      if (other && other.namespace !== source.namespace)
        fail(this, `${prop} is ${other.node.path}, which is in another namespace.`);
    }
    const spec = (): Spec<"MessageQueueTrigger"> => ({
      functionref: byName(subscriber),
      mqtkind: "fission",
      messageQueueType: BUILT_IN_TOPICS,
      topic: source.name,
      respTopic: responseTopic?.name,
      errorTopic: errorTopic?.name ?? source.name + FAILED,
      maxRetries,
      contentType: DEFAULTS.queue.contentType,
    });
    this.resource = this.addTrigger(
      [subscriber],
      () => ({ spec }),
      () => source.name,
    ).resource;
    if (options.enabled !== false) needChartFeature(this, "topics");
  }
}

/** A stream of events in Fission's own store. The results of background calls go in, and each subscriber gets all. */
export class Topic extends Construct implements ITopic {
  /** The topic's name. */
  readonly name: string;
  /** The namespace whose functions can publish and subscribe. */
  readonly namespace: string;
  /** @internal */
  readonly kind = "Topic" as const;

  constructor(scope: Construct, id: string, props: TopicProps = {}) {
    super(scope, id);
    check(this, topicSchema, props);
    requireFeature(this, "topics", "Topic");
    const place = props.namespace ?? settingsOf(this).namespace;
    this.name = props.name ?? defaultName(this.node.path, NAME_LIMIT);
    this.namespace = typeof place === "string" ? place : place.name;
  }

  /** Calls `subscriber` with each event that is published from now on, as the body of a POST. */
  subscribe(subscriber: ICallable, options: SubscriptionOptions = {}): Subscription {
    check(this, reference("Function"), subscriber, "the subscriber");
    const id =
      options.name === undefined || isToken(options.name)
        ? subscriber.node.path.split("/").slice(1).join("-")
        : options.name;
    if (this.node.tryFindChild(id))
      fail(this, `${subscriber.node.path} subscribes twice. Give the second subscription a name.`);
    return new Subscription(this, id, subscriber, options);
  }
}
