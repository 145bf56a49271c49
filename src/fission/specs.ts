/** The specs of Fission's kinds, other than its triggers. Key casing is Fission's own. */
import * as z from "zod";
import { DEFAULTS } from "./defaults";
import { count, flag, functionref, loadsAlike, retrySchema, text } from "./fields";
import { containerSchema, podSpecSchema, resourcesSchema } from "./pod-spec";

const reference = z.object({ name: z.string(), namespace: z.string() });
const environmentReference = reference.extend({
  name: z.string().meta({ optionalSince: "omittedReferenceNames" }),
});

const mounted = reference.extend({ mountPath: text.meta({ since: "functionVariables" }) });

export const environmentSchema = z.object({
  version: loadsAlike(z.int().min(1).max(3)),
  runtime: z.object({ image: z.string(), container: containerSchema.optional(), podspec: podSpecSchema.optional() }),
  builder: loadsAlike(
    z
      .object({ image: text, command: text, container: containerSchema.optional(), podspec: podSpecSchema.optional() })
      .optional(),
  ),
  poolsize: loadsAlike(z.int().min(0).optional()),
  resources: resourcesSchema.optional(),
  terminationGracePeriod: loadsAlike(
    z
      .int()
      .min(0)
      .optional()
      .meta({ defaultSince: ["defaultGrace", DEFAULTS.undeclaredGraceSeconds] }),
  ),
  imagepullsecret: text,
  keeparchive: flag,
  allowAccessToExternalNetwork: loadsAlike(flag),
  allowedFunctionsPerContainer: loadsAlike(z.enum(["single", "infinite"]).optional()),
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
    .meta({ since: "oci" }),
});

export const packageSchema = z.object({
  environment: environmentReference,
  source: archive.optional(),
  deployment: archive.optional(),
  buildcmd: text,
});

const destination = z
  .object({
    function: functionref.optional(),
    topic: z.object({ messageQueueType: z.string(), topic: z.string() }).optional(),
  })
  .optional();

const invocation = z.object({
  retry: retrySchema.optional(),
  maxAge: text,
  onSuccess: destination,
  onFailure: destination,
});

const state = z.object({
  keyspace: text,
  defaultTTL: text,
  maxValueBytes: count,
  maxKeys: count,
  sticky: z.object({ source: z.enum(["header", "queryparam"]), name: z.string() }).optional(),
  backend: text,
});

const provisionedConcurrency = z.object({
  target: z.int().min(1),
  windows: z
    .array(z.object({ name: z.string(), start: z.string(), duration: z.string(), target: z.int().min(0) }))
    .optional(),
});

const versioning = z.object({ mode: z.enum(["auto", "manual"]).optional().meta({ default: "auto" }), retain: count });

export const functionSchema = z.object({
  environment: environmentReference,
  package: z.object({
    packageref: z.object({ name: text, namespace: text, resourceversion: text }).optional(),
    functionName: text,
  }),
  InvokeStrategy: loadsAlike(
    z.object({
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
  ),
  secrets: z.array(mounted).nullish(),
  configmaps: z.array(mounted).nullish(),
  resources: loadsAlike(resourcesSchema.optional()),
  functionTimeout: loadsAlike(count),
  idletimeout: loadsAlike(count),
  concurrency: loadsAlike(count),
  requestsPerPod: loadsAlike(count),
  retainPods: loadsAlike(count),
  onceOnly: loadsAlike(flag),
  podspec: podSpecSchema.optional(),
  streaming: loadsAlike(
    z
      .object({
        protocol: z.enum(["auto", "sse", "chunked", "websocket"]).optional().meta({ default: "auto" }),
        idleTimeoutSeconds: count,
        maxDurationSeconds: count,
      })
      .optional()
      .meta({ since: "streaming" }),
  ),
  tool: loadsAlike(
    z
      .object({
        description: text,
        toolName: text,
        inputSchema: z.unknown().optional(),
        alias: text.meta({ since: "versions" }),
      })
      .optional()
      .meta({ since: "tool" }),
  ),
  invocation: loadsAlike(invocation.optional().meta({ since: "backgroundCalls" })),
  state: state.optional().meta({ since: "state" }),
  provisionedConcurrency: loadsAlike(provisionedConcurrency.optional().meta({ since: "warmPods" })),
  versioning: loadsAlike(versioning.optional().meta({ since: "versions" })),
  env: z.array(z.unknown()).optional().meta({ since: "functionVariables" }),
  envFrom: z.array(z.unknown()).optional().meta({ since: "functionVariables" }),
});

export const canarySchema = z.object({
  trigger: z.string(),
  oldfunction: z.string(),
  newfunction: z.string(),
  weightincrement: count,
  duration: text,
  failurethreshold: count,
  failureType: text,
});

export const tenantSchema = z.object({ namespace: z.string(), functionNamespace: text, builderNamespace: text });

export const aliasSchema = z.object({
  functionName: z.string(),
  version: text,
  packageDigest: text,
  secondaryVersion: text,
  weight: count,
});

export const versionSchema = z.object({ functionName: z.string(), sequence: z.int(), snapshot: z.unknown() });

export type ArchiveSpec = z.infer<typeof archive>;
