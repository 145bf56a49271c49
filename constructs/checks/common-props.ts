import { Construct } from "constructs";
import type { z } from "zod";
import type { Kind } from "../../src/fission/kinds";
import { isToken } from "../../src/terraform/expression";
import type { CommonProps, ExistingAttributes } from "../interfaces/common";
import type { Shape } from "./check";
import { annotations, dnsLabel, labels, listOf, must } from "./schemas";

const hasKind = (value: unknown, kind: Kind | "Topic"): boolean =>
  Construct.isConstruct(value) &&
  "kind" in value &&
  value.kind === kind &&
  // A Job is made of a Function too, but nothing else may call that one.
  (kind !== "Function" || "addRoute" in value);

/** One of the library's constructs, owned or from `fromName`. */
export function reference(kind: Kind, className: string = kind): z.ZodType {
  return must(`a fission.${className} object. For one that exists already, use fromName`, (value) =>
    hasKind(value, kind),
  );
}

export const isTopic = (value: unknown): boolean => hasKind(value, "Topic");

export const destination = must("a function or a Topic", (value) => isTopic(value) || hasKind(value, "Function"));

export const namespace = must(
  "a Tenant, or at most 63 lower-case letters, digits and hyphens",
  (value) => hasKind(value, "FissionTenant") || dnsLabel().safeParse(value).success,
);

// `in`, because reading `fqn` would pin the resource's logical id.
const dependency = must(
  "a Terraform resource or a construct that the stack deploys",
  (value) => typeof value === "object" && value !== null && "fqn" in value && !isToken(value),
);

export function commonShape(nameLimit?: number): Shape<CommonProps> {
  return {
    name: dnsLabel(nameLimit).optional(),
    namespace: namespace.optional(),
    labels: labels.optional(),
    annotations: annotations.optional(),
    dependsOn: listOf(dependency).optional(),
  };
}

export const existingShape: Shape<ExistingAttributes> = { name: dnsLabel(), namespace: namespace.optional() };

/** `fromName` takes a bare name too. */
export function toAttributes<Attributes extends ExistingAttributes>(name: string | Attributes): Attributes {
  return typeof name === "string" ? ({ name } as Attributes) : name;
}
