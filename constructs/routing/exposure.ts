/** How a route is reached from outside: its Ingress or HTTPRoute, and its CORS rules. */
import type { Construct } from "constructs";
import { HTTP_METHODS } from "../../src/fission/events/routes";
import type { Spec } from "../../src/fission/kinds";
import { isDnsName } from "../../src/fission/names";
import { concat, type DynamicFields, isToken } from "../../src/terraform/expression";
import { type Shape, strict } from "../checks/check";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import type { CorsOptions, GatewayOptions, IngressOptions, RouteOptions } from "../http-options";
import { needChartFeature } from "../installing/needs";
import { requireFeature } from "../scopes/settings";

type Exposure = Pick<RouteOptions, "host" | "ingress" | "gateway" | "cors">;

export const methods = is.filledListOf(is.oneOf(HTTP_METHODS));
export const absolutePath = is.textThat("a path that starts with a slash", (value) => value.startsWith("/"));

const isOrigin = (value: string): boolean => value === "*" || (URL.canParse(value) && new URL(value).origin === value);
const headers = is.listOf(is.textThat("a header's name", is.isHeaderName)).optional();
const hostPattern = is.textThat('a host name, which may start with "*."', (value) =>
  isDnsName(value.replace(/^\*\./, "")),
);

export const exposureShape: Shape<Exposure> = {
  host: is.hostName.optional(),
  ingress: is
    .flagOr(
      strict<IngressOptions>({
        host: is.hostName.optional(),
        path: absolutePath.optional(),
        tlsSecret: is.hostName.optional(),
        annotations: is.annotations.optional(),
      }),
    )
    .optional(),
  gateway: strict<GatewayOptions>({
    name: is.hostName,
    namespace: is.dnsLabel().optional(),
    sectionName: is.hostName.optional(),
    port: is.integer(1, 65_535).optional(),
    hostnames: is.filledListOf(hostPattern).optional(),
    annotations: is.annotations.optional(),
  }).optional(),
  cors: strict<CorsOptions>({
    allowOrigins: is.filledListOf(
      is.textThat('"*", or a scheme and host with no path, as in "https://app.example.com"', isOrigin),
    ),
    allowMethods: methods.optional(),
    allowHeaders: headers,
    exposeHeaders: headers,
    allowCredentials: is.flag.optional(),
    maxAgeSeconds: is.integer(0).optional(),
  }).optional(),
};

export function checkExposure(construct: Construct, exposure: Exposure): void {
  const { host, ingress, gateway, cors } = exposure;
  if (ingressOf(exposure)?.tlsSecret && !(ingressOf(exposure)?.host ?? host)) {
    fail(
      construct,
      "ingress has a tlsSecret and no host, and Kubernetes refuses such an Ingress. Set ingress.host or host.",
    );
  }
  if (ingress && gateway)
    fail(construct, "ingress and gateway are both set, and Fission would create only the second. Keep one.");
  if (gateway) requireFeature(construct, "gateway", "gateway");
  if (gateway) needChartFeature(construct, "gateway");
  if (cors) requireFeature(construct, "cors", "cors");
  if (cors?.allowCredentials && cors.allowOrigins.includes("*")) {
    fail(construct, 'cors allows credentials from the origin "*", which browsers refuse. List the origins.');
  }
}

function ingressOf({ ingress }: Exposure): IngressOptions | undefined {
  return ingress === true ? {} : ingress || undefined;
}

/** Fission drops an empty list or map. */
function filled<T>(items: readonly T[] | undefined): T[] | undefined {
  return items?.length ? [...items] : undefined;
}

function filledMap(map: Readonly<Record<string, string>> = {}): Record<string, string> | undefined {
  return Object.keys(map).length > 0 ? map : undefined;
}

type ExposureSpec = Pick<
  Spec<"HTTPTrigger">,
  "host" | "createingress" | "ingressconfig" | "routeConfig" | "corsConfig"
>;

/** Empty strings and `false` are sent where Fission's canary controller would add them. */
export function exposureSpec(exposure: Exposure, path: string): DynamicFields<ExposureSpec> {
  const { host, gateway, cors } = exposure;
  const ingress = ingressOf(exposure);
  // Neither an Ingress nor an HTTPRoute knows Fission's variables.
  const fixedPath = isToken(path) ? path : path.replace(/[^/]*\{.*/s, "");
  return {
    host: host ?? "",
    createingress: ingress !== undefined,
    ingressconfig: {
      host: ingress ? (ingress.host ?? host ?? "*") : "",
      path: ingress ? (ingress.path ?? fixedPath) : "",
      tls: ingress?.tlsSecret ?? "",
      annotations: filledMap(ingress?.annotations),
    },
    routeConfig: gateway && {
      provider: "gateway",
      path: fixedPath,
      hostnames: filled(gateway.hostnames ?? (host ? [host] : [])),
      annotations: filledMap(gateway.annotations),
      gateway: {
        parentRefs: [
          { name: gateway.name, namespace: gateway.namespace, sectionName: gateway.sectionName, port: gateway.port },
        ],
      },
    },
    corsConfig: cors && {
      allowOrigins: filled(cors.allowOrigins),
      allowMethods: filled(cors.allowMethods),
      allowHeaders: filled(cors.allowHeaders),
      exposeHeaders: filled(cors.exposeHeaders),
      allowCredentials: cors.allowCredentials || undefined,
      maxAge: cors.maxAgeSeconds === undefined ? undefined : concat(cors.maxAgeSeconds, "s"),
    },
  };
}
