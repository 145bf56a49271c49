/** A queue that Fission can read through KEDA. */
export type MessageQueueType =
  "kafka" | "rabbitmq" | "redis" | "aws-sqs-queue" | "aws-kinesis-stream" | "gcp-pubsub" | "stan" | "nats-jetstream";

interface Queue {
  /** The key of the scaler's metadata that names the topic too. */
  readonly topicKey?: string;
  readonly topic: RegExp;
  readonly topicForm: string;
  /**
   * What its connector does with a message that keeps failing: it drops it, once it has tried the error topic, or it
   * writes there and leaves the message to come back.
   */
  readonly failed: "dropped" | "left";
  /** A write makes the topic, so an error topic needs no setting up. */
  readonly makesTopics?: boolean;
  /** The connector acknowledges a success only once it has published the response. */
  readonly needsResponseTopic?: boolean;
}

/** The `messageQueueType` of Fission's own topics. */
export const BUILT_IN_TOPICS = "statestore";
export const BUILT_IN_TOPIC = /^[\w.-]{1,249}$/;

/** A connector gets each key of `metadata` as a variable, after Fission's own. So these keys override the spec. */
export const OVERRIDES = ["httpEndpoint", "errorTopic", "responseTopic", "maxRetries"] as const;
export type Overrides<Value = string> = Partial<Record<(typeof OVERRIDES)[number], Value>>;

export const variableFor = (key: string): string =>
  key
    .replace(/(.)([A-Z][a-z]+)/g, "$1_$2")
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .toUpperCase();

const printable = { topic: /^[^\p{Cc}]{1,255}$/u, topicForm: "1 to 255 characters on one line" };
const subject = { topic: /^[^\s.]+(\.[^\s.]+)*$/, topicForm: "words with no spaces, joined by dots" };

export const QUEUES: Readonly<Record<MessageQueueType, Queue>> = {
  kafka: {
    failed: "dropped",
    topicKey: "topic",
    topic: /^(?!\.\.?$)[\w.-]{1,249}$/,
    topicForm: "1 to 249 letters, digits, ., _ and -",
  },
  rabbitmq: { failed: "left", makesTopics: true, topicKey: "queueName", ...printable },
  redis: { failed: "dropped", makesTopics: true, topicKey: "listName", ...printable },
  "aws-sqs-queue": { failed: "left", topic: /^[\w-]{1,80}(\.fifo)?$/, topicForm: "1 to 80 letters, digits, _ and -" },
  "aws-kinesis-stream": {
    failed: "dropped",
    topicKey: "streamName",
    topic: /^[\w.-]{1,128}$/,
    topicForm: "1 to 128 letters, digits, ., _ and -",
  },
  "gcp-pubsub": {
    failed: "left",
    topic: /^[A-Za-z][\w.~+%-]{2,254}$/,
    topicForm: "3 to 255 characters with no spaces, starting with a letter",
  },
  stan: { failed: "left", needsResponseTopic: true, topicKey: "subject", ...subject },
  "nats-jetstream": { failed: "dropped", needsResponseTopic: true, ...subject },
};

/** How Fission's own connector would lose a message, or repeat it without end. */
export function connectorFault(
  type: MessageQueueType,
  { errorTopic, responseTopic }: { readonly errorTopic?: string; readonly responseTopic?: string },
): string | undefined {
  const { failed, needsResponseTopic } = QUEUES[type];
  if (needsResponseTopic && !responseTopic)
    return `the ${type} connector acknowledges a success only with a responseTopic, so each message would come back for ever. Set one.`;
  if (failed === "left")
    return `the ${type} connector never takes a failed message off the queue, so it comes back until the broker's own dead-letter policy removes it.`;
  return errorTopic
    ? undefined
    : `the ${type} connector drops a failed message unless there is an errorTopic. Set one.`;
}
