/** The checks behind `doctor`. */
import { ROUTER_LABELS } from "../../fission/components/services";
import { API_VERSION, KINDS, kindsOf } from "../../fission/kinds";
import { ENABLED_LABEL } from "../../fission/labels";
import { Release } from "../../fission/releases";
import { hasReason, ignoring } from "../api/errors";
import { isReady, type Pod } from "../api/objects";
import { type Installation, readInstallation, servedKinds } from "../components/installation";
import { authSecretOf } from "../components/signer";
import { describeRoles, type Layout, missingPermissions, type Need, needs } from "../permissions";
import type { Session } from "../session";
import { chartChecks } from "./chart-checks";
import type { Check, Finding } from "./check";

const INSTALL = "Install Fission, with the Installation construct or by hand (https://fission.io/docs/installation/)";

/** Throws if the cluster cannot be reached or rejects the credential, since nothing else can be checked then. */
export async function diagnose(session: Session): Promise<Check[]> {
  const cluster = await checkCluster(session);
  const installation = readInstallation(session);
  const routers = listRouters(session);
  const layout = await readLayout(installation, routers);
  const pending: [string, Promise<Finding | undefined>][] = [
    ["CRDs", checkDefinitions(session, layout)],
    ["Fission", installation.then((found) => checkVersion(session, found))],
    ["router", routers.then((pods) => checkRouter(session, pods))],
    ["namespace", installation.then((found) => checkNamespace(session, found))],
    ...chartChecks(session),
    ...needs(session, layout).map((need): [string, Promise<Finding>] => [
      `may: ${need.purpose}`,
      checkNeed(session, need),
    ]),
  ];
  const checks = pending.map(async ([name, pendingFinding]): Promise<Check[]> => {
    const finding = await pendingFinding.catch(unknownIfForbidden);
    return finding ? [{ name, ...finding }] : [];
  });
  return [{ name: "cluster", ...cluster }, ...(await Promise.all(checks)).flat()];
}

function listRouters({ cluster, fissionNamespace: namespace }: Session): Promise<Pod[]> {
  return cluster.list("Pod", { namespace, labelSelector: `application=${ROUTER_LABELS.application}` });
}

/** From whichever of the two the user may read. */
async function readLayout(installation: Promise<Installation | undefined>, routers: Promise<Pod[]>): Promise<Layout> {
  const [found, pods] = await Promise.all([
    installation.catch(ignoring("forbidden")),
    routers.catch(ignoring("forbidden")),
  ]);
  const authSecret = authSecretOf(pods?.find(isReady)?.spec)?.name ?? found?.authSecret;
  return { authSecret, functionNamespace: found?.functionNamespace, release: found?.release };
}

function unknownIfForbidden(error: unknown): Finding {
  if (!hasReason(error, "forbidden")) throw error;
  const [detail] = error.message.split(". Ask");
  return { status: "unknown", detail: detail!, fix: "Grant that permission to run this check." };
}

async function checkCluster({ cluster }: Session): Promise<Finding> {
  const { gitVersion } = await cluster.server.json<{ gitVersion: string }>({
    path: "/version",
    action: "get /version",
  });
  return { status: "ok", detail: `Kubernetes ${gitVersion} at ${cluster.server.url} (context ${cluster.context})` };
}

async function checkDefinitions({ cluster }: Session, { release = Release.OLDEST }: Layout): Promise<Finding> {
  const served = await servedKinds(cluster, API_VERSION);
  const required = kindsOf(release).map((kind) => KINDS[kind].plural);
  const absent = required.filter((plural) => !served.includes(plural));
  if (absent.length === 0) return { status: "ok", detail: `${API_VERSION} is served` };
  return {
    status: "failed",
    detail: absent.length === required.length ? `${API_VERSION} is not served` : `missing: ${absent.join(", ")}`,
    fix: `${INSTALL}. Its CRDs are a step of their own, before the Helm chart.`,
  };
}

function checkVersion({ fissionNamespace }: Session, installation: Installation | undefined): Finding {
  if (!installation) {
    const detail = `no Deployment "executor" in namespace "${fissionNamespace}"`;
    return { status: "failed", detail, fix: `${INSTALL}, or pass --fission-namespace.` };
  }
  const [{ release }, { OLDEST, NEWEST, DEFAULT }] = [installation, Release];
  const supported = `${OLDEST.name} to ${NEWEST.name}`;
  if (!release)
    return {
      status: "unknown",
      detail: "the executor's image names no release",
      fix: `Check that it is ${supported}.`,
    };
  const { text, name } = release;
  if (release.isBefore(OLDEST))
    return { status: "failed", detail: `${text} is too old`, fix: `Upgrade Fission: ${supported} are supported.` };
  if (NEWEST.isBefore(release))
    return { status: "unknown", detail: `${text} is newer than ${NEWEST.name}`, fix: "Upgrade cdktf-fission." };
  const advice = name === DEFAULT.name ? "" : `; pass fissionVersion: "${name}" to configure()`;
  return { status: "ok", detail: text + (release.isPreview ? " (preview)" : "") + advice };
}

function checkRouter({ fissionNamespace: namespace }: Session, pods: Pod[]): Finding {
  const ready = pods.filter(isReady).length;
  const detail = `${ready} of ${pods.length} pods ready in namespace "${namespace}"`;
  if (ready > 0) return { status: "ok", detail };
  return { status: "failed", detail, fix: `See why with \`kubectl -n ${namespace} describe pods -l svc=router\`.` };
}

async function checkNamespace(session: Session, installation: Installation | undefined): Promise<Finding> {
  const { cluster, namespace } = session;
  const read = cluster.get("Namespace", { name: namespace });
  const found = await read.then((object) => object ?? null, ignoring("forbidden"));
  if (found === null) {
    const fix = `Create it with \`kubectl create namespace ${namespace}\`, or pass --namespace.`;
    return { status: "failed", detail: `"${namespace}" does not exist`, fix };
  }
  if (!installation) return { status: "unknown", detail: "Fission was not found", fix: "Fix the Fission check first." };

  const { tenancy, namespaces } = installation;
  const enabled = found?.metadata.labels?.[ENABLED_LABEL];
  const served =
    namespaces.includes(namespace) ||
    (tenancy === "cluster" && enabled !== "false") ||
    (tenancy === "dynamic" && enabled === "true") ||
    (tenancy === "dynamic" && (await cluster.list("FissionTenant")).some(({ spec }) => spec.namespace === namespace));
  if (served) return { status: "ok", detail: `Fission serves "${namespace}"` };
  const fixes: Record<string, string> = {
    dynamic: "Deploy a Tenant for it.",
    cluster: `Remove its label ${ENABLED_LABEL}=false.`,
  };
  const fix =
    fixes[tenancy] ??
    `Add it to additionalFissionNamespaces in Fission's Helm values, or use one of: ${namespaces.join(", ")}.`;
  return { status: "failed", detail: `Fission does not serve "${namespace}"`, fix };
}

async function checkNeed(session: Session, need: Need): Promise<Finding> {
  const missing = await missingPermissions(session, need.permissions);
  if (missing.length === 0) return { status: "ok", detail: "permitted" };
  const fix = `Bind ${describeRoles(missing)}.`;
  if (need.withoutThem) return { status: "unknown", detail: `not permitted: ${need.withoutThem}`, fix };
  return { status: "failed", detail: "not permitted", fix };
}
