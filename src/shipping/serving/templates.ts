/** Whether a Deployment's pod template has caught up with the Function or Environment that it is made from. */
import type { Deployment } from "../../cluster/pods";
import { FETCHER, LOAD_FLAG, type LoadRequest, loadRequestOf } from "../../fission/components/workloads";
import type { Spec } from "../../fission/kinds";
import type { Container } from "../../fission/pod-spec";

/** Kubernetes and Fission add to what is declared, so only that is compared. */
export function includes(actual: unknown, wanted: unknown): boolean {
  if (wanted === undefined || wanted === null || wanted === "") return true;
  if (Array.isArray(wanted)) {
    const items: unknown[] = Array.isArray(actual) ? actual : [];
    return wanted.every((item) => items.some((each) => includes(each, item)));
  }
  // A quantity that was declared as a number comes back as text.
  if (typeof wanted !== "object") return actual === wanted || actual === JSON.stringify(wanted);
  return Object.entries(wanted).every(([key, value]) =>
    includes((actual as Record<string, unknown> | undefined)?.[key], value),
  );
}

function containersOf(deployment: Deployment): Partial<Container>[] {
  return (deployment.spec?.template.spec?.containers ?? []) as Partial<Container>[];
}

export function hasEnvironment(deployment: Deployment, { runtime, resources }: Spec<"Environment">): boolean {
  const wanted = { image: runtime.image, env: runtime.container?.env, resources };
  return containersOf(deployment).some((container) => includes(container, wanted));
}

function gistOf({ FetchReq: { package: code, secretList, configMapList }, LoadReq }: LoadRequest): string {
  const names = [secretList, configMapList].map((list) => (list ?? []).map(({ name }) => name));
  return JSON.stringify([code.name, code.resourceVersion ?? "", LoadReq.functionName, names]);
}

export function hasFunction(deployment: Deployment, spec: Spec<"Function">): boolean {
  if (spec.InvokeStrategy.ExecutionStrategy.ExecutorType === "container") return hasContainer(deployment, spec);
  const command = containersOf(deployment).find(({ name }) => name === FETCHER)?.command ?? [];
  const request = command.includes(LOAD_FLAG) && command[command.indexOf(LOAD_FLAG) + 1];
  return !request || gistOf(JSON.parse(request) as LoadRequest) === gistOf(loadRequestOf(spec));
}

function hasContainer(deployment: Deployment, spec: Spec<"Function">): boolean {
  const gist = ({ image, command = [], args = [], env = [], envFrom = [] }: Partial<Container>): string => {
    const variables = env
      .filter(({ name }) => name !== "RESOURCE_VERSION_COUNT")
      .map(({ name, value }) => [name, value]);
    const sources = envFrom.map(({ secretRef, configMapRef }) => (secretRef ?? configMapRef)?.name);
    return JSON.stringify([image, command, args, variables.sort(), sources.sort()]);
  };
  const [declared] = spec.podspec?.containers ?? [];
  const listed = [...(spec.secrets ?? []), ...(spec.configmaps ?? [])].map(({ name }) => ({ secretRef: { name } }));
  const wanted = { ...declared, envFrom: [...listed, ...(declared?.envFrom ?? [])] };
  const rest = { ports: declared?.ports, resources: declared?.resources };
  return containersOf(deployment).some((container) => gist(container) === gist(wanted) && includes(container, rest));
}
