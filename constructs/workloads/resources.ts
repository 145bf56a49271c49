/** `memoryMb`, `cpu` and `requests`, wherever a pod can be given them. */
import type { Construct } from "constructs";
import { millicores } from "../../src/fission/quantities";
import { isToken } from "../../src/terraform/expression";
import { type Shape, strict } from "../checks/check";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import type { ResourceOptions, ResourceRequests } from "../interfaces/resources";

const amountsShape: Shape<ResourceRequests> = { memoryMb: is.memoryMb.optional(), cpu: is.cpu.optional() };

export const resourcesShape: Shape<ResourceOptions> = {
  ...amountsShape,
  requests: strict<ResourceRequests>(amountsShape).optional(),
};

/** Kubernetes starts no pod that requests more than its limit. */
export function checkRequests(construct: Construct, options: ResourceOptions = {}): void {
  const measures = { memoryMb: Number, cpu: (amount: number | string) => millicores(amount)! };
  for (const prop of ["memoryMb", "cpu"] as const) {
    const [request, limit] = [options.requests?.[prop], options[prop]];
    if (request === undefined || limit === undefined || isToken(request) || isToken(limit)) continue;
    if (measures[prop](request) > measures[prop](limit))
      fail(construct, `requests.${prop} is ${request}, above the limit of ${limit}. Lower it, or raise ${prop}.`);
  }
}

/** A function's own settings over its Environment's. An own limit also ends the Environment's request for it. */
export function overlaidResources(shared: ResourceOptions, own: ResourceOptions): ResourceOptions {
  const request = <Prop extends keyof ResourceRequests>(prop: Prop): ResourceRequests[Prop] =>
    own.requests?.[prop] ?? (own[prop] === undefined ? shared.requests?.[prop] : undefined);
  return {
    memoryMb: own.memoryMb ?? shared.memoryMb,
    cpu: own.cpu ?? shared.cpu,
    requests: { memoryMb: request("memoryMb"), cpu: request("cpu") },
  };
}

export function requestsCpu({ cpu, requests }: ResourceOptions): boolean {
  return (requests?.cpu ?? cpu) !== undefined;
}
