/** How a queue's messages reach their function, and where those that fail end up. See doc/queues.md. */
import { RELAY_SECONDS, type RelaySettings } from "../../src/contracts/helpers";
import { DEV_VARIABLES } from "../../src/contracts/stack-description";
import { DEFAULTS } from "../../src/fission/defaults";
import { connectorFault, type Overrides, QUEUES } from "../../src/fission/events/queues";
import { NAME_LIMIT } from "../../src/fission/limits";
import { fissionFrom } from "../../src/fission/releases";
import type { Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import { fail } from "../checks/errors";
import { warn } from "../checks/warnings";
import { Executor } from "../executor";
import { Function } from "../function";
import { needChartFeature } from "../installing/needs";
import type { ICallable } from "../interfaces/function";
import type { MessageQueueTriggerProps } from "../interfaces/queue";
import type { OwnedObject } from "../object";
import { releaseOf } from "../scopes/settings";
import { helperProps } from "../workloads/helpers";
import { PrivateRoute } from "../workloads/private-route";
import { nameOf } from "../workloads/secret-variables";

export interface Delivery {
  readonly overrides: Overrides<Text>;
  /** Ask at synth. */
  readonly dependencies: () => readonly ITerraformDependable[];
}

/** The connector's tries to reach the relay, which does the trigger's own. */
const RELAY_RETRIES = "3";

function addRelay(trigger: OwnedObject, props: MessageQueueTriggerProps, errorTopic: string): ICallable {
  const { secret, metadata: { host } = {}, responseTopic, maxRetries = DEFAULTS.queue.maxRetries } = props;
  if (!secret && !host) fail(trigger, 'RabbitMQ needs a secret whose key "host" holds its AMQP URL.');
  const env: Omit<RelaySettings, "FUNCTION_URL"> = {
    MAX_RETRIES: String(maxRetries),
    ERROR_TOPIC: errorTopic,
    ...(responseTopic && { RESPONSE_TOPIC: responseTopic }),
    ...(host ? { BROKER_URL: host } : { BROKER_URL_FILE: `/secrets/${trigger.namespace}/${nameOf(secret!)}/host` }),
  };
  return new Function(trigger, "Relay", {
    ...helperProps(trigger, "relay"),
    name: trigger.derivedName(NAME_LIMIT, "-relay"),
    ...{ env, calls: { FUNCTION_URL: props.function }, secrets: host ? [] : [secret!] },
    timeoutSeconds: RELAY_SECONDS.answering,
    executor: Executor.deployment({ minScale: 0, idleTimeoutSeconds: RELAY_SECONDS.answering }),
  });
}

/**
 * `outline` is what makes the trigger anew. A plan prints what it deletes, so the route's secret changes then. It must
 * not change otherwise: `kubernetes_manifest` fails an edit of a hidden field whose new value is unknown.
 */
export function addDelivery(trigger: OwnedObject, props: MessageQueueTriggerProps, outline: () => unknown): Delivery {
  const { type, topic, keda = true, leaveFailuresToBroker = false } = props;
  const isSigned = releaseOf(trigger).has("internalRouter");
  const { privateRoute = keda && isSigned && !props.metadata?.httpEndpoint } = props;
  const isMended = !leaveFailuresToBroker && QUEUES[type].makesTopics === true;
  const fault = leaveFailuresToBroker || isMended ? undefined : connectorFault(type, props);
  if (fault) fail(trigger, `${fault} To accept that, set leaveFailuresToBroker.`);
  if (props.enabled === false) return { overrides: {}, dependencies: () => [] };

  const { errorTopic = `${topic}-failed` } = props;
  const needsRelay = isMended && QUEUES[type].failed === "left";
  if (needsRelay && (props.privateRoute === false || props.metadata?.httpEndpoint))
    fail(
      trigger,
      "a failed message would come back for ever, since RabbitMQ's relay needs the private route. To accept that, set leaveFailuresToBroker.",
    );
  // `dev` has no broker for it.
  const relay = needsRelay && !process.env[DEV_VARIABLES.isLocal] ? addRelay(trigger, props, errorTopic) : undefined;
  const failures = relay
    ? { errorTopic: "", responseTopic: "", maxRetries: RELAY_RETRIES }
    : isMended && props.errorTopic === undefined && { errorTopic };
  if (!privateRoute && !relay) {
    const message = `KEDA's connectors do not sign their calls, so ${fissionFrom("internalRouter")} answer them with 401. Remove privateRoute: false, unless yours do sign.`;
    if (props.privateRoute === false && isSigned) warn(trigger, undefined, "unsigned-queue", message);
    return { overrides: { ...failures }, dependencies: () => [] };
  }
  needChartFeature(trigger, "privateRoute");
  const route = new PrivateRoute(trigger, "queue", relay ?? props.function, { renewedOn: outline });
  return {
    overrides: { ...failures, httpEndpoint: route.url },
    dependencies: () => [...route.readiness, ...(relay?.readiness ?? [])],
  };
}
