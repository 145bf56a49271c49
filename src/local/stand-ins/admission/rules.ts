/** The rules that Fission enforces beyond its schemas, in Go up to 1.24 and partly in CEL after. */
import type { Stored } from "../../../cluster/api/objects";
import { BUILT_IN_TOPIC, BUILT_IN_TOPICS, QUEUES } from "../../../fission/events/queues";
import { HTTP_METHODS } from "../../../fission/events/routes";
import type { Kind } from "../../../fission/kinds";
import { LITERAL_LIMIT_BYTES, NAME_LIMIT } from "../../../fission/limits";
import { isDnsLabel, isDnsName } from "../../../fission/names";
import type { Container, PodSpec } from "../../../fission/pod-spec";
import type { Release } from "../../../fission/releases";
import type { FunctionReference } from "../../../fission/triggers";
import { isLast, statesAfter, successorsOf } from "../../../fission/workflows/graph";
import type { Graph } from "../../../fission/workflows/spec";
import { isCron } from "./cron";

interface Review<K extends Kind> {
  readonly object: Stored<K>;
  readonly previous?: Stored<K>;
  readonly release: Release;
  /** Records `problem` unless `holds`. */
  readonly check: (holds: unknown, problem: string) => void;
}

type AnyReview = Pick<Review<Kind>, "release" | "check"> & { object: { metadata: { namespace: string } } };

const RESERVED_PATH = /^\/(router-healthz|readyz|_version|auth\/login|fission-function\/.*|)$|\/\.\.(\/|$)/;
const BANNED_POD_FIELDS = ["hostNetwork", "hostPID", "hostIPC", "serviceAccountName", "serviceAccount"];

export const WATCHED_KINDS = {
  POD: "Pod",
  SERVICE: "Service",
  REPLICATIONCONTROLLER: "ReplicationController",
  JOB: "Job",
} as const;

function checkName({ check }: AnyReview, field: string, name = ""): void {
  check(isDnsLabel(name, NAME_LIMIT), `${field}: "${name}" is not a DNS-1123 label`);
}

function checkReference(review: AnyReview, field: string, reference: { name?: string; namespace?: string }): void {
  checkName(review, `${field}.name`, reference.name);
  const isForeign = reference.namespace && reference.namespace !== review.object.metadata.namespace;
  review.check(
    !isForeign || !review.release.has("localReferences"),
    `${field}: cross-namespace references are not allowed`,
  );
}

function checkTarget(review: AnyReview, { type, name }: FunctionReference): void {
  if (type === "name") checkName(review, "functionref.name", name);
}

function checkPodSafety({ release, check }: AnyReview, field: string, podspec?: PodSpec, container?: Container): void {
  if (!release.has("podRestrictions")) return;
  for (const [key, value] of Object.entries(podspec ?? {})) {
    check(!value || !BANNED_POD_FIELDS.includes(key), `${field}.${key} is not allowed`);
  }
  const volumes = (podspec?.volumes ?? []) as { hostPath?: unknown }[];
  check(!volumes.some(({ hostPath }) => hostPath), `${field}.volumes: hostPath is not allowed`);
  for (const each of [container, ...(podspec?.containers ?? []), ...(podspec?.initContainers ?? [])]) {
    const { privileged, allowPrivilegeEscalation, capabilities } = (each?.securityContext ?? {}) as {
      privileged?: boolean;
      allowPrivilegeEscalation?: boolean;
      capabilities?: { add?: string[] };
    };
    const adds = capabilities?.add?.some((capability) => capability !== "NET_BIND_SERVICE");
    check(!privileged && !allowPrivilegeEscalation && !adds, `${field}: a container may not gain privileges`);
  }
}

const RULES: { readonly [K in Kind]?: (review: Review<K>) => void } = {
  Environment(review) {
    const { object, previous, release, check } = review;
    const { runtime, builder, version } = object.spec;
    check(!previous || previous.spec.version === version || !release.has("fixedVersions"), "version is immutable");
    for (const { name, image, command } of runtime.podspec?.containers ?? []) {
      const isRuntime = image === runtime.image && !command;
      check(!isRuntime || name === object.metadata.name, "the runtime container must be named after the Environment");
    }
    checkPodSafety(review, "runtime.podspec", runtime.podspec, runtime.container);
    checkPodSafety(review, "builder.podspec", builder?.podspec, builder?.container);
  },

  Package(review) {
    const { environment, source, deployment } = review.object.spec;
    if (environment.name || !review.release.has("omittedReferenceNames"))
      checkReference(review, "environment", environment);
    for (const [field, archive] of Object.entries({ source, deployment })) {
      const size = Buffer.byteLength(archive?.literal ?? "", "base64");
      const { type, sum } = archive?.checksum ?? {};
      review.check(size <= LITERAL_LIMIT_BYTES, `${field}: Package literal larger than ${LITERAL_LIMIT_BYTES} bytes`);
      review.check(type === "sha256" || (!type && !sum), `${field}.checksum.type must be sha256`);
      review.check(!archive?.url || !archive.oci, `${field}: url and oci exclude each other`);
    }
  },

  Function(review) {
    const { object, release, check } = review;
    const { environment, package: code, InvokeStrategy, secrets, configmaps, podspec } = object.spec;
    const { ExecutorType, MinScale = 0, MaxScale = 0, TargetCPUPercent = 0 } = InvokeStrategy.ExecutionStrategy;
    if (environment.name) checkReference(review, "environment", environment);
    if (code.packageref?.name) checkReference(review, "packageref", code.packageref);
    for (const [field, list] of Object.entries({ secrets: secrets ?? [], configmaps: configmaps ?? [] })) {
      for (const { name, namespace } of list) {
        checkName(review, field, name);
        check(namespace === object.metadata.namespace, `${field}: ${name} must be in the Function's namespace`);
      }
      check(
        new Set(list.map(({ name }) => name)).size === list.length || !release.has("uniqueLists"),
        `${field}: duplicate name`,
      );
    }
    const strategyType = InvokeStrategy.StrategyType || (release.has("celRules") ? "execution" : "");
    check(strategyType === "execution", "StrategyType must be execution");
    check(["", "poolmgr", "newdeploy", "container"].includes(ExecutorType), `${ExecutorType} is not an executor type`);
    if (ExecutorType === "newdeploy" || ExecutorType === "container") {
      check(MinScale >= 0 && MaxScale >= Math.max(1, MinScale), "MaxScale must be at least 1 and at least MinScale");
      check(TargetCPUPercent >= 0 && TargetCPUPercent <= 100, "TargetCPUPercent must be from 0 to 100");
    }
    check(podspec || ExecutorType !== "container", "the container executor needs a podspec");
    checkPodSafety(review, "podspec", podspec);
    const { invocation, provisionedConcurrency, env = [], envFrom = [] } = object.spec;
    const isPooled = ExecutorType === "poolmgr" || ExecutorType === "";
    check(isPooled || !provisionedConcurrency, "provisionedConcurrency is only for the pool");
    check(!isPooled || env.length + envFrom.length === 0, "env and envFrom are not for the pool");
    check([1, 2, 3].includes(invocation?.retry?.maxAttempts ?? 1), "invocation.retry.maxAttempts must be from 1 to 3");
  },

  Workflow({ object, check }) {
    const checkGraph = (graph: Graph, isBranch: boolean): void => {
      const { startAt, states } = graph;
      const names = Object.keys(states);
      const isSound = [startAt, ...Object.values(states).flatMap(successorsOf)].every((name) => names.includes(name));
      check(isSound, "a transition does not name a declared state");
      if (!isSound) return;
      check(statesAfter(graph, [startAt]).add(startAt).size === names.length, "a state is unreachable from StartAt");
      check(Object.values(states).some(isLast), "no terminal state is reachable from StartAt");
      for (const [name, { type, next, end, branches = [] }] of Object.entries(states)) {
        const goesOn = !["Choice", "Succeed", "Fail"].includes(type);
        check(
          Number(Boolean(next)) + Number(Boolean(end)) === Number(goesOn),
          `${name}: wrong Next or End for a ${type} state`,
        );
        check(!isBranch || (type !== "Parallel" && type !== "Map"), "nested fan-out is not supported");
        for (const branch of branches) checkGraph(branch, true);
      }
    };
    checkGraph(object.spec, false);
  },

  HTTPTrigger(review) {
    const { object, release, check } = review;
    const { functionref, relativeurl, prefix, host, method, methods = [], corsConfig, routeConfig } = object.spec;
    checkTarget(review, functionref);
    for (const each of method ? [method, ...methods] : methods) {
      check((HTTP_METHODS as readonly string[]).includes(each), `${each} is not an HTTP method`);
    }
    check(new Set(methods).size === methods.length || !release.has("uniqueLists"), "methods: duplicate method");
    check(!host || isDnsName(host), `host: "${host}" is not a DNS name`);
    check(!corsConfig?.allowCredentials || !corsConfig.allowOrigins?.includes("*"), "corsConfig: * with credentials");
    if (routeConfig?.provider === "gateway") {
      check(routeConfig.gateway?.parentRefs.length && !routeConfig.tls, "a gateway needs parentRefs and has no tls");
    }
    if (!release.has("reservedPaths")) return;
    check(relativeurl !== undefined, "relativeurl must be present, even if empty");
    check(relativeurl || prefix, "one of relativeurl and prefix must be set");
    for (const path of [relativeurl, prefix]) {
      check(!path || (path.startsWith("/") && !RESERVED_PATH.test(path)), `"${path}" is not a path that may be routed`);
    }
  },

  TimeTrigger(review) {
    checkTarget(review, review.object.spec.functionref);
    const { cron } = review.object.spec;
    review.check(isCron(cron) || review.release.has("celRules"), `cron: "${cron}" is not a valid schedule`);
  },

  MessageQueueTrigger(review) {
    const { functionref, mqtkind, messageQueueType = "", topic } = review.object.spec;
    checkTarget(review, functionref);
    const types =
      mqtkind === "keda" ? Object.keys(QUEUES) : ["kafka", ...(review.release.has("topics") ? [BUILT_IN_TOPICS] : [])];
    review.check(types.includes(messageQueueType), `"${messageQueueType}" is not a message queue type`);
    const isKafkaTopic = /^[A-Za-z0-9][\w.-]{0,247}[A-Za-z0-9]$/.test(topic);
    const isTopic = messageQueueType === BUILT_IN_TOPICS ? BUILT_IN_TOPIC.test(topic) : isKafkaTopic;
    review.check(mqtkind === "keda" || isTopic, `"${topic}" is not a valid topic`);
  },

  KubernetesWatchTrigger(review) {
    const { functionref, type, namespace, labelselector = {} } = review.object.spec;
    checkTarget(review, functionref);
    checkReference(review, "namespace", { name: namespace, namespace });
    review.check(type.toUpperCase() in WATCHED_KINDS, `"${type}" is not a type that can be watched`);
    review.check(Object.keys(labelselector).length === 0, "labelselector is not valid");
  },
};

export const REVIEWED_KINDS = Object.keys(RULES) as Kind[];

/** Why this release of Fission would refuse the object. Empty if it would admit it. */
export function admissionProblems<K extends Kind>(
  release: Release,
  kind: K,
  object: Stored<K>,
  previous?: Stored<K>,
): string[] {
  const problems: string[] = [];
  const review: Review<K> = {
    object,
    previous,
    release,
    check: (holds, problem) => void (holds || problems.push(problem)),
  };
  if (!release.has("celRules")) checkName(review, "metadata.name", object.metadata.name);
  RULES[kind]?.(review);
  return problems;
}
