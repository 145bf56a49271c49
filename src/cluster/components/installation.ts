import { API_VERSION, KINDS } from "../../fission/kinds";
import { Release } from "../../fission/releases";
import type { Cluster } from "../api/client";
import { ignoring } from "../api/errors";
import { type Pod, settingOf } from "../api/objects";
import type { Session } from "../session";
import { authSecretOf } from "./signer";

/** How Fission is installed, as its executor's Deployment tells. */
export interface Installation {
  /** Absent when neither the image nor the chart names it. */
  readonly release?: Release;
  /** `static`, or from 1.27 `dynamic` or `cluster`. */
  readonly tenancy: string;
  /** The namespaces that the chart lists. */
  readonly namespaces: string[];
  /** Where the pods of functions in `default` run, if not there. */
  readonly functionNamespace?: string;
  /** The name of the signing Secret; absent before 1.23, and with internal authentication off. */
  readonly authSecret?: string;
}

/** The release that an image's or a chart's name ends in. */
function releaseIn(name = ""): Release | undefined {
  return Release.parse(/[:-]v?(1\.\d+(?:\.\d+)?)(?:$|[-@])/.exec(name)?.[1] ?? "");
}

/** The plurals of an API's kinds. Every user may ask. */
export async function servedKinds(cluster: Cluster, apiVersion: string): Promise<string[]> {
  const discovery = await cluster.server
    .json<{ resources?: { name: string }[] }>({ path: `/apis/${apiVersion}`, action: `discover ${apiVersion}` })
    .catch(ignoring("not-found"));
  return discovery?.resources?.map(({ name }) => name) ?? [];
}

export async function readInstallation({ cluster, fissionNamespace }: Session): Promise<Installation | undefined> {
  const deployment = await cluster.get("Deployment", { namespace: fissionNamespace, name: "executor" });
  if (!deployment) return undefined;
  const pod = deployment.spec?.template.spec;
  const setting = (name: string): string | undefined => settingOf(pod, name);
  const named = releaseIn(pod?.containers[0]?.image) ?? releaseIn(deployment.metadata.labels?.chart);
  const isPreview = named?.mayBePreview && (await servedKinds(cluster, API_VERSION)).includes(KINDS.Workflow.plural);
  return {
    release: isPreview ? Release.PREVIEW : named,
    tenancy: setting("FISSION_TENANCY_MODE") ?? "static",
    namespaces: (setting("FISSION_RESOURCE_NAMESPACES") ?? "default").split(",").map((name) => name.trim()),
    functionNamespace: setting("FISSION_FUNCTION_NAMESPACE"),
    authSecret: authSecretOf(deployment.spec?.template.spec)?.name,
  };
}

/** As `readInstallation` has it, though not a preview. Most images name it, and then a pod of Fission's saves a request and a permission. */
export async function readRelease(session: Session, pod: Pod["spec"]): Promise<Release | undefined> {
  const named = releaseIn(pod?.containers[0]?.image);
  return named ?? (await readInstallation(session).catch(ignoring("forbidden")))?.release;
}

/** Where the pods of the session's functions run. */
export async function podNamespaceOf(session: Session): Promise<string> {
  if (session.namespace !== "default") return session.namespace;
  const installation = await readInstallation(session).catch(ignoring("forbidden"));
  return installation?.functionNamespace ?? session.namespace;
}
