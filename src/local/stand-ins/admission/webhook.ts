import https from "node:https";
import { json } from "node:stream/consumers";
import type { V1ValidatingWebhook } from "@kubernetes/client-node";
import { listen, LOOPBACK } from "../../../base/loopback";
import type { Stored } from "../../../cluster/api/objects";
import { API_GROUP, type Kind, KINDS } from "../../../fission/kinds";
import type { Release } from "../../../fission/releases";
import type { Context } from "../../context";
import { timestamp } from "../../control-plane/objects";
import { handling, sendJson } from "../../servers";
import { initialBuildStatus } from "../packages/builder";
import { roundTripPackage } from "./round-trip";
import { admissionProblems, REVIEWED_KINDS } from "./rules";

interface AdmissionRequest {
  readonly uid: string;
  readonly kind: { readonly kind: Kind };
  readonly object: Stored<Kind>;
  readonly oldObject: Stored<Kind> | null;
}

/**
 * Starts and registers Fission's admission webhooks. Returns a check that passes once the API server calls them,
 * since it takes a moment to notice a registration.
 */
export async function startWebhook(context: Context): Promise<() => Promise<void>> {
  const { api, certificates, release, onStop } = context;
  const called = new Set<string | undefined>();
  const server = https.createServer(
    { ...certificates },
    handling(async (request, response) => {
      const review = (await json(request)) as { apiVersion: string; kind: string; request: AdmissionRequest };
      const isMutation = request.url?.startsWith("/mutate");
      const verdict = isMutation
        ? mutate(review.request.object as Stored<"Package">)
        : validate(release, review.request);
      called.add(request.url);
      const { apiVersion, kind } = review;
      sendJson(response, 200, { apiVersion, kind, response: { uid: review.request.uid, ...verdict } });
    }),
  );
  const listener = await listen(server);
  onStop(() => listener.close());

  const webhook = (action: string, kinds: Kind[]): V1ValidatingWebhook => ({
    name: `${action}.${API_GROUP}`,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    timeoutSeconds: 30,
    clientConfig: {
      url: `https://${LOOPBACK}:${listener.port}/${action}`,
      caBundle: Buffer.from(certificates.ca).toString("base64"),
    },
    rules: [
      {
        apiGroups: [API_GROUP],
        apiVersions: ["v1"],
        operations: ["CREATE", "UPDATE"],
        resources: kinds.map((kind) => KINDS[kind].plural),
      },
    ],
  });
  const metadata = { name: "fission" };
  await Promise.all([
    api.apply("MutatingWebhookConfiguration", { metadata, webhooks: [webhook("mutate", ["Package"])] }),
    api.apply("ValidatingWebhookConfiguration", { metadata, webhooks: [webhook("validate", REVIEWED_KINDS)] }),
  ]);

  return async () => {
    const probe = { name: "probe", namespace: "default" };
    await api.apply("Package", { metadata: probe, spec: { environment: probe } }, { dryRun: true });
    if (called.size < 2) throw new Error("The API server does not call the webhooks yet.");
  };
}

/** From 1.25 the API server discards the status given here, so it is empty until the builder writes it. */
function mutate(pkg: Stored<"Package">): object {
  const patch: object[] = [{ op: "replace", path: "/spec", value: roundTripPackage(pkg).spec }];
  if (!pkg.status?.buildstatus) {
    patch.push({ op: "add", path: "/status", value: { ...initialBuildStatus(pkg), lastUpdateTimestamp: timestamp() } });
  }
  return { allowed: true, patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
}

function validate(release: Release, { kind: { kind }, object, oldObject }: AdmissionRequest): object {
  const problems = admissionProblems(release, kind, object, oldObject ?? undefined);
  if (problems.length === 0) return { allowed: true };
  return { allowed: false, status: { code: 403, message: `Invalid fission ${kind} object: ${problems.join("; ")}` } };
}
