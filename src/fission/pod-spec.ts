/** The parts of a Kubernetes pod spec that Fission objects carry. `z.unknown()` marks a part that is passed through. */
import * as z from "zod";
import { text, textMap, texts } from "./fields";

const passedThrough = z.unknown().optional();
const named = z.object({ name: z.string(), optional: z.boolean().optional() });
const keyReference = named.extend({ key: z.string() });

export const resourcesSchema = z.object({ requests: textMap, limits: textMap });

const envVarSchema = z.object({
  name: z.string(),
  value: text,
  valueFrom: z
    .object({
      secretKeyRef: keyReference.optional(),
      configMapKeyRef: keyReference.optional(),
      fieldRef: z.object({ fieldPath: z.string(), apiVersion: text }).optional(),
    })
    .optional(),
});

export const containerSchema = z.object({
  name: z.string(),
  image: text,
  imagePullPolicy: text,
  command: texts,
  args: texts,
  workingDir: text,
  env: z.array(envVarSchema).optional(),
  envFrom: z.array(z.object({ prefix: text, secretRef: named.optional(), configMapRef: named.optional() })).optional(),
  ports: z.array(z.object({ containerPort: z.int(), name: text, protocol: text.meta({ default: "TCP" }) })).optional(),
  resources: resourcesSchema.optional(),
  volumeMounts: passedThrough,
  securityContext: passedThrough,
  lifecycle: passedThrough,
  livenessProbe: passedThrough,
  readinessProbe: passedThrough,
  startupProbe: passedThrough,
});

export const podSpecSchema = z.object({
  containers: z.array(containerSchema),
  initContainers: z.array(containerSchema).optional(),
  imagePullSecrets: z.array(z.object({ name: z.string() })).optional(),
  nodeSelector: textMap,
  terminationGracePeriodSeconds: z.int().optional(),
  serviceAccountName: text,
  runtimeClassName: text,
  priorityClassName: text,
  schedulerName: text,
  dnsPolicy: text,
  affinity: passedThrough,
  dnsConfig: passedThrough,
  hostAliases: passedThrough,
  securityContext: passedThrough,
  tolerations: passedThrough,
  topologySpreadConstraints: passedThrough,
  volumes: passedThrough,
});

export type EnvVar = z.infer<typeof envVarSchema>;
export type Container = z.infer<typeof containerSchema>;
export type PodSpec = z.infer<typeof podSpecSchema>;
export type Resources = z.infer<typeof resourcesSchema>;
