/**
 * The specs of Fission's kinds. The library takes its types from here, and the local cluster its CRDs.
 * `since` marks a field that older releases lack, and `optionalSince` one that only they require.
 * Key casing is Fission's own.
 */
import { z } from "zod";
import type { Kind } from "./kinds";
import { containerSchema, podSpecSchema, resourcesSchema } from "./pod-spec";
import { FEATURES } from "./versions";

const text = z.string().optional();
const count = z.int().optional();
const flag = z.boolean().optional();
const texts = z.array(z.string()).optional();
const textMap = z.record(z.string(), z.string()).optional();
const reference = z.object({ name: z.string(), namespace: z.string() });
const environmentReference = reference.extend({
  name: z.string().meta({ optionalSince: FEATURES.omittedReferenceNames }),
});

const functionref = z.object({
  type: z.enum(["name", "function-weights"]),
  name: z.string(),
  functionweights: z.record(z.string(), z.int()).nullish(),
});

const environment = z.object({
  version: z.int().min(1).max(3),
  runtime: z.object({ image: z.string(), container: containerSchema.optional(), podspec: podSpecSchema.optional() }),
  builder: z
    .object({ image: text, command: text, container: containerSchema.optional(), podspec: podSpecSchema.optional() })
    .optional(),
  poolsize: z.int().min(0).optional(),
  resources: resourcesSchema.optional(),
  terminationGracePeriod: z.int().min(0).optional(),
  imagepullsecret: text,
  keeparchive: flag,
  allowAccessToExternalNetwork: flag,
  allowedFunctionsPerContainer: z.enum(["single", "infinite"]).optional(),
});

const archive = z.object({
  type: z.enum(["", "literal", "url", "oci"]).optional(),
  literal: z.string().meta({ format: "byte" }).optional(),
  url: text,
  checksum: z.object({ type: text, sum: text }).optional(),
  oci: z
    .object({
      image: z.string(),
      digest: text,
      subPath: text,
      imagePullSecrets: z.array(z.object({ name: z.string() })).optional(),
    })
    .optional()
    .meta({ since: FEATURES.oci }),
});

const fissionPackage = z.object({
  environment: environmentReference,
  source: archive.optional(),
  deployment: archive.optional(),
  buildcmd: text,
});

const fissionFunction = z.object({
  environment: environmentReference,
  package: z.object({
    packageref: z.object({ name: text, namespace: text, resourceversion: text }).optional(),
    functionName: text,
  }),
  InvokeStrategy: z.object({
    StrategyType: text,
    ExecutionStrategy: z.object({
      ExecutorType: z.string(),
      MinScale: count,
      MaxScale: count,
      TargetCPUPercent: count,
      SpecializationTimeout: count,
      hpaMetrics: z.unknown().optional(),
      hpaBehavior: z.unknown().optional(),
    }),
  }),
  secrets: z.array(reference).nullish(),
  configmaps: z.array(reference).nullish(),
  resources: resourcesSchema.optional(),
  functionTimeout: count,
  idletimeout: count,
  concurrency: count,
  requestsPerPod: count,
  retainPods: count,
  onceOnly: flag,
  podspec: podSpecSchema.optional(),
  streaming: z
    .object({
      protocol: z.enum(["auto", "sse", "chunked", "websocket"]).optional().meta({ default: "auto" }),
      idleTimeoutSeconds: count,
      maxDurationSeconds: count,
    })
    .optional()
    .meta({ since: FEATURES.streaming }),
  tool: z
    .object({ description: text, toolName: text, inputSchema: z.unknown().optional() })
    .optional()
    .meta({ since: FEATURES.tool }),
});

const httpTrigger = z.object({
  functionref,
  relativeurl: text,
  prefix: text,
  keepPrefix: flag,
  host: text,
  method: text,
  methods: texts,
  createingress: flag,
  ingressconfig: z.object({ annotations: textMap.nullable(), host: text, path: text, tls: text }).optional(),
  routeConfig: z
    .object({
      provider: z.enum(["ingress", "gateway"]),
      hostnames: texts,
      path: text,
      tls: text,
      annotations: textMap.nullable(),
      gateway: z
        .object({
          parentRefs: z.array(z.object({ name: z.string(), namespace: text, sectionName: text, port: count })),
        })
        .optional(),
    })
    .optional()
    .meta({ since: FEATURES.gateway }),
  corsConfig: z
    .object({
      allowOrigins: texts,
      allowMethods: texts,
      allowHeaders: texts,
      exposeHeaders: texts,
      allowCredentials: flag,
      maxAge: text,
    })
    .optional()
    .meta({ since: FEATURES.cors }),
});

const timeTrigger = z.object({
  functionref,
  cron: z.string(),
  method: text.meta({ default: "POST" }),
  subpath: text.meta({ default: "/" }),
});

const messageQueueTrigger = z.object({
  functionref,
  topic: z.string(),
  messageQueueType: text,
  mqtkind: text,
  respTopic: text,
  errorTopic: text,
  maxRetries: count,
  contentType: text,
  pollingInterval: count,
  cooldownPeriod: count,
  minReplicaCount: count,
  maxReplicaCount: count,
  metadata: textMap,
  secret: text,
  podspec: podSpecSchema.optional(),
});

const watchTrigger = z.object({ functionref, namespace: z.string(), type: z.string(), labelselector: textMap });

const canaryConfig = z.object({
  trigger: z.string(),
  oldfunction: z.string(),
  newfunction: z.string(),
  weightincrement: count,
  duration: text,
  failurethreshold: count,
  failureType: text,
});

const tenant = z.object({ namespace: z.string(), functionNamespace: text, builderNamespace: text });

export const SPEC_SCHEMAS = {
  Environment: environment,
  Package: fissionPackage,
  Function: fissionFunction,
  HTTPTrigger: httpTrigger,
  TimeTrigger: timeTrigger,
  MessageQueueTrigger: messageQueueTrigger,
  KubernetesWatchTrigger: watchTrigger,
  CanaryConfig: canaryConfig,
  FissionTenant: tenant,
} satisfies Record<Kind, z.ZodType>;

export type Spec<K extends Kind> = z.infer<(typeof SPEC_SCHEMAS)[K]>;
export type ArchiveSpec = z.infer<typeof archive>;
export type FunctionReference = z.infer<typeof functionref>;
