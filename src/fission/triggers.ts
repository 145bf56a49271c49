/** The triggers' rows of the table of kinds. A new kind of trigger needs a row here, a construct, and its export. */
import * as z from "zod";
import { DEFAULTS } from "./defaults";
import { BUILT_IN_TOPICS } from "./events/queues";
import { routeOf } from "./events/routes";
import { count, flag, functionref, text, textMap, texts } from "./fields";
import type { KindFacts } from "./kind-facts";
import { podSpecSchema } from "./pod-spec";

export type FunctionReference = z.infer<typeof functionref>;

/** The names of the functions that a trigger calls. */
export function functionsOf({ type, name, functionweights }: FunctionReference): string[] {
  return type === "function-weights" ? Object.keys(functionweights ?? {}) : [name];
}

const httpTrigger = z.object({
  functionref,
  relativeurl: text,
  prefix: text,
  keepPrefix: flag,
  host: text,
  method: text,
  methods: texts,
  createingress: flag,
  invocationMode: z.enum(["", "async"]).optional().meta({ since: "backgroundCalls" }),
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
    .meta({ since: "gateway" }),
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
    .meta({ since: "cors" }),
});

const timeTrigger = z.object({
  functionref,
  cron: z.string(),
  method: text.meta({ default: DEFAULTS.schedule.method }),
  subpath: text.meta({ default: DEFAULTS.schedule.subpath }),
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

export interface TriggerFacts<Schema extends z.ZodType> extends KindFacts {
  readonly spec: Schema;
  /** What `list` and the console show as the cause of a call. */
  firesOn(spec: z.infer<Schema>): string;
}

/** Ties the type of `firesOn`'s argument to the row's schema. */
const row = <Schema extends z.ZodType>(facts: TriggerFacts<Schema>): TriggerFacts<Schema> => facts;

export const TRIGGERS = {
  HTTPTrigger: row({
    plural: "httptriggers",
    word: "http",
    writtenBy: "every stack",
    imported: { construct: "HttpTrigger" },
    spec: httpTrigger,
    firesOn(spec) {
      const { methods, host, path, isPrefix } = routeOf(spec);
      return `${methods.join(",")} ${host}${path}${isPrefix ? "*" : ""}`.trim();
    },
  }),
  TimeTrigger: row({
    plural: "timetriggers",
    word: "time",
    writtenBy: "every stack",
    imported: { construct: "TimeTrigger" },
    spec: timeTrigger,
    firesOn: ({ cron }) => cron,
  }),
  MessageQueueTrigger: row({
    plural: "messagequeuetriggers",
    word: "mq",
    writtenBy: "every stack",
    imported: { construct: "MessageQueueTrigger" },
    spec: messageQueueTrigger,
    firesOn: ({ messageQueueType = "queue", topic }) =>
      `${messageQueueType === BUILT_IN_TOPICS ? "" : `${messageQueueType} `}topic ${topic}`,
  }),
  KubernetesWatchTrigger: row({
    plural: "kuberneteswatchtriggers",
    word: "watch",
    writtenBy: "every stack",
    imported: { construct: "WatchTrigger", props: ({ type }: z.infer<typeof watchTrigger>) => ({ kind: type }) },
    spec: watchTrigger,
    firesOn: ({ type, namespace }) => `${type} changes in ${namespace}`,
  }),
};
