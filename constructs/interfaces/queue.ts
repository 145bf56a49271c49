import type { MessageQueueType } from "../../src/fission/events/queues";
import type { TriggerProps } from "./common";
import type { ICallable } from "./function";
import type { ConfigSource } from "./resources";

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
   * Where a message goes that has failed `maxRetries` more times, inside a report of the failure.
   * @default - on RabbitMQ and Redis, `topic` with `-failed` added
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
  /**
   * Whether KEDA's connector calls by a private route. Fission's own way needs connectors that sign their calls.
   * @default - true from Fission 1.23
   */
  readonly privateRoute?: boolean;
  /**
   * Take the connector as it is, even if it drops a failed message or gets it again and again. Set it where the broker
   * has a dead-letter policy of its own.
   * @default false
   */
  readonly leaveFailuresToBroker?: boolean;
}
