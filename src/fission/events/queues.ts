/** A queue that Fission can read through KEDA. */
export type MessageQueueType =
  "kafka" | "rabbitmq" | "redis" | "aws-sqs-queue" | "aws-kinesis-stream" | "gcp-pubsub" | "stan" | "nats-jetstream";

interface Queue {
  /** The key of the scaler's metadata that names the topic too. */
  readonly topicKey?: string;
  readonly topic: RegExp;
  readonly topicForm: string;
}

const printable = { topic: /^[^\p{Cc}]{1,255}$/u, topicForm: "1 to 255 characters on one line" };
const subject = { topic: /^[^\s.]+(\.[^\s.]+)*$/, topicForm: "words with no spaces, joined by dots" };

export const QUEUES: Readonly<Record<MessageQueueType, Queue>> = {
  kafka: { topicKey: "topic", topic: /^(?!\.\.?$)[\w.-]{1,249}$/, topicForm: "1 to 249 letters, digits, ., _ and -" },
  rabbitmq: { topicKey: "queueName", ...printable },
  redis: { topicKey: "listName", ...printable },
  "aws-sqs-queue": { topic: /^[\w-]{1,80}(\.fifo)?$/, topicForm: "1 to 80 letters, digits, _ and -" },
  "aws-kinesis-stream": {
    topicKey: "streamName",
    topic: /^[\w.-]{1,128}$/,
    topicForm: "1 to 128 letters, digits, ., _ and -",
  },
  "gcp-pubsub": {
    topic: /^[A-Za-z][\w.~+%-]{2,254}$/,
    topicForm: "3 to 255 characters with no spaces, starting with a letter",
  },
  stan: { topicKey: "subject", ...subject },
  "nats-jetstream": { ...subject },
};
