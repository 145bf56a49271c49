/**
 * The props for what a spec says, without those that repeat a default. They need not be complete: whatever they miss
 * shows when the stack is tried, and becomes a patch.
 */
import { defaultEntrypoint, languageOf } from "../fission/code/languages";
import { RUNTIME_PORT } from "../fission/components/workloads";
import { DEFAULTS, ON_DEMAND } from "../fission/defaults";
import { secondsIn } from "../fission/durations";
import { connectorFault, QUEUES, type MessageQueueType } from "../fission/events/queues";
import { routeOf } from "../fission/events/routes";
import type { Spec } from "../fission/kinds";
import type { EnvVar, PodSpec, Resources } from "../fission/pod-spec";
import { mebibytes, millicores } from "../fission/quantities";
import type { ImportedCode } from "./code";
import type { Found } from "./found";
import { compact, Member, type Props, unless, withOptions } from "./model";
import { runtimeOf } from "./runtimes";

function amounts({ cpu = "", memory = "" }: Record<string, string> = {}): { cpu?: number; memoryMb?: number } {
  const thousandths = millicores(cpu);
  return { memoryMb: mebibytes(memory), cpu: thousandths && thousandths / 1000 };
}

function resourceProps(resources: Resources | undefined): Props {
  const [limits, { memoryMb, cpu }] = [amounts(resources?.limits), amounts(resources?.requests)];
  return {
    ...limits,
    requests: compact({ memoryMb: unless(memoryMb, limits.memoryMb), cpu: unless(cpu, limits.cpu) }),
  };
}

/** The kubelet reads `$$` as `$`. */
function plainVariables(env: readonly EnvVar[] = []): Props | undefined {
  const plain = env.filter(({ valueFrom }) => !valueFrom);
  return compact(Object.fromEntries(plain.map(({ name, value = "" }) => [name, String(value).replaceAll("$$", "$")])));
}

function variableProps(env: readonly EnvVar[] = []): Props {
  const fromSecrets = env.flatMap(({ name, valueFrom }) => {
    const reference = valueFrom?.secretKeyRef;
    return reference ? [[name, { secret: reference.name, key: reference.key }]] : [];
  });
  return { env: plainVariables(env), secretEnv: compact(Object.fromEntries(fromSecrets) as Props) };
}

/** Without the entry that only names the main container, which the library adds. */
function podSpecProp(podSpec: PodSpec | undefined, main: string): Props | undefined {
  return podSpec && compact({ ...podSpec, containers: unless(podSpec.containers, [{ name: main }]) });
}

/** `isBuilderImplied` if a Package of the stack turns the builder on. */
export function environmentProps({ name, spec }: Found<"Environment">, isBuilderImplied: boolean): Props {
  const { value: runtime, member } = runtimeOf(spec);
  const { builder, version, poolsize = 0, terminationGracePeriod = 0, keeparchive = false } = spec;
  const ofBuilder = {
    builderEnv: plainVariables(builder?.container?.env),
    builderResources: compact(resourceProps(builder?.container?.resources)),
    builderPodSpec: podSpecProp(builder?.podspec, "builder"),
  };
  return {
    runtime: member,
    version: unless(version, runtime.conventions?.takesOneFile ? 1 : 3),
    poolSize: version < 3 ? undefined : unless(poolsize, DEFAULTS.poolSize),
    ...resourceProps(spec.resources),
    ...variableProps(spec.runtime.container?.env),
    imagePullSecret: spec.imagepullsecret,
    podSpec: podSpecProp(spec.runtime.podspec, name),
    keepArchive: unless(keeparchive, runtime.conventions?.keepsArchive ?? false),
    terminationGraceSeconds: unless(terminationGracePeriod, DEFAULTS.terminationGraceSeconds),
    builder: (builder && !isBuilderImplied && !compact(ofBuilder)) || undefined,
    ...ofBuilder,
  };
}

/** A runtime loads a bare file whatever module the entrypoint names. In a folder it needs the file's own name. */
export function entrypointFor(given: string | undefined, code: ImportedCode | undefined): string | undefined {
  const { conventions: { language: known = "other" } = {}, paths = [], reader } = code?.local ?? {};
  if (reader?.takesOneFile) return undefined;
  const stem = code?.bareFile?.replace(/\.\w+$/, "");
  // Of an Environment from elsewhere, only the file tells the language.
  const language = reader?.conventions || !code?.bareFile ? known : languageOf(code.bareFile);
  const parts = given?.split(".") ?? [];
  const renamed = {
    python: `${stem}.${parts.at(-1) ?? "main"}`,
    node: [stem, ...parts.slice(1)].join("."),
    go: given,
    other: given,
  };
  const entrypoint = stem ? renamed[language] : language === "python" && parts.length === 1 ? `main.${given}` : given;
  return unless(entrypoint, defaultEntrypoint(known, paths));
}

function executorOptions(spec: Spec<"Function">): Props {
  const { ExecutorType, SpecializationTimeout, ...scale } = spec.InvokeStrategy.ExecutionStrategy;
  const times = {
    idleTimeoutSeconds: unless(spec.idletimeout, DEFAULTS.idleTimeoutSeconds),
    specializationTimeoutSeconds: unless(SpecializationTimeout, DEFAULTS.specializationSeconds),
  };
  if (ExecutorType === "poolmgr") {
    const { concurrency, requestsPerPod, retainPods, onceOnly } = spec;
    return {
      concurrency: unless(concurrency, (requestsPerPod ?? 1) > 1 ? ON_DEMAND : DEFAULTS.concurrency),
      requestsPerPod: unless(requestsPerPod, DEFAULTS.requestsPerPod),
      retainPods,
      onceOnly,
      warmPods: spec.provisionedConcurrency?.target,
      warmWindows: spec.provisionedConcurrency?.windows?.map(({ start, duration, target = 0 }) => ({
        start,
        durationMinutes: Math.ceil(secondsIn(duration)! / 60),
        pods: target,
      })),
      ...times,
    };
  }
  const { MinScale = 0, MaxScale, TargetCPUPercent, hpaMetrics, hpaBehavior } = scale;
  const [first, ...others] = (hpaMetrics ?? []) as {
    resource?: { name: string; target?: { averageUtilization?: number } };
  }[];
  const cpuTarget = first?.resource?.name === "cpu" ? first.resource.target?.averageUtilization : undefined;
  const metrics = cpuTarget ? others : (hpaMetrics as unknown[] | undefined);
  return {
    minScale: unless(MinScale, DEFAULTS.minScale),
    maxScale: unless(MaxScale, Math.max(MinScale, 1)),
    targetCpuPercent:
      cpuTarget ?? (hpaMetrics ? TargetCPUPercent : unless(TargetCPUPercent, DEFAULTS.targetCpuPercent)),
    metrics: metrics?.length ? metrics : undefined,
    behavior: hpaBehavior,
    ...times,
  };
}

function servingProps({ functionTimeout, secrets, configmaps, streaming, tool }: Spec<"Function">): Props {
  return {
    timeoutSeconds: unless(functionTimeout, DEFAULTS.timeoutSeconds),
    secrets: secrets?.map(({ name }) => name),
    configMaps: configmaps?.map(({ name }) => name),
    streaming: streaming && (compact({ ...streaming, protocol: unless(streaming.protocol, "auto") }) ?? true),
    tool: tool && compact({ description: tool.description, name: tool.toolName, inputSchema: tool.inputSchema }),
  };
}

export function functionProps({ name, spec }: Found<"Function">): Props {
  const [isPooled, options] = [spec.InvokeStrategy.ExecutionStrategy.ExecutorType === "poolmgr", executorOptions(spec)];
  const executor = new Member("Executor", isPooled ? "pool" : "deployment", withOptions([], options));
  const state =
    spec.state && compact({ keyspace: spec.state.keyspace ?? name, ttlSeconds: secondsIn(spec.state.defaultTTL) });
  return { executor: isPooled && !compact(options) ? undefined : executor, ...servingProps(spec), state };
}

export function containerProps({ spec }: Found<"Function">): Props {
  const { containers, imagePullSecrets, terminationGracePeriodSeconds } = spec.podspec ?? {};
  const { image, ports, command, args, env, resources } = containers?.[0] ?? {};
  return {
    image,
    port: unless(ports?.[0]?.containerPort, RUNTIME_PORT),
    command,
    args,
    ...variableProps(env),
    ...resourceProps(resources),
    ...executorOptions(spec),
    imagePullSecret: imagePullSecrets?.[0]?.name,
    terminationGraceSeconds: unless(terminationGracePeriodSeconds, DEFAULTS.terminationGraceSeconds),
    ...servingProps(spec),
  };
}

export function routeProps({ spec }: Found<"HTTPTrigger">): Props {
  const { path, isPrefix } = routeOf(spec);
  const { host, createingress, ingressconfig: ingress, routeConfig, corsConfig } = spec;
  const [gateway] = routeConfig?.gateway?.parentRefs ?? [];
  const ingressOptions = compact({
    host: unless(ingress?.host, host ?? "*"),
    path: unless(ingress?.path, path),
    tlsSecret: ingress?.tls,
    annotations: ingress?.annotations,
  });
  const [, maxAge] = /^(\d+)s$/.exec(corsConfig?.maxAge ?? "") ?? [];
  return {
    [isPrefix ? "prefix" : "path"]: path,
    keepPrefix: spec.keepPrefix,
    async: spec.invocationMode ? true : undefined,
    methods: unless(spec.methods, [spec.invocationMode ? "POST" : "GET"]),
    host,
    ingress: createingress && (ingressOptions ?? true),
    gateway:
      gateway &&
      compact({ ...gateway, hostnames: unless(routeConfig?.hostnames, [host]), annotations: routeConfig?.annotations }),
    cors: corsConfig && compact({ ...corsConfig, maxAge: undefined, maxAgeSeconds: maxAge && Number(maxAge) }),
  };
}

export function scheduleProps({ spec: { cron, method, subpath } }: Found<"TimeTrigger">): Props {
  return {
    cron,
    method: unless(method, DEFAULTS.schedule.method),
    subpath: unless(subpath, DEFAULTS.schedule.subpath),
  };
}

export function queueProps({ spec }: Found<"MessageQueueTrigger">): Props {
  const { queue } = DEFAULTS;
  const { topicKey } = QUEUES[spec.messageQueueType as MessageQueueType] ?? {};
  const metadata = Object.entries(spec.metadata ?? {}).filter(
    ([key, value]) => key !== topicKey || value !== spec.topic,
  );
  const topics = { errorTopic: spec.errorTopic, responseTopic: spec.respTopic };
  const isFaulty =
    spec.messageQueueType! in QUEUES && connectorFault(spec.messageQueueType as MessageQueueType, topics);
  return {
    type: spec.messageQueueType,
    keda: unless(spec.mqtkind === "keda", true),
    topic: spec.topic,
    responseTopic: spec.respTopic,
    errorTopic: spec.errorTopic,
    metadata: compact(Object.fromEntries(metadata)),
    secret: spec.secret,
    maxRetries: spec.maxRetries,
    contentType: unless(spec.contentType, queue.contentType),
    pollingIntervalSeconds: unless(spec.pollingInterval, queue.pollingIntervalSeconds),
    cooldownSeconds: unless(spec.cooldownPeriod, queue.cooldownSeconds),
    minConsumers: unless(spec.minReplicaCount, queue.minConsumers),
    maxConsumers: unless(spec.maxReplicaCount, queue.maxConsumers),
    leaveFailuresToBroker: isFaulty ? true : undefined,
  };
}
