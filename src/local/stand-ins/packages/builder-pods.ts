import type { Stored } from "../../../cluster/api/objects";
import { builderSelector } from "../../../fission/components/workloads";
import type { Context } from "../../context";
import { ownedBy } from "../../control-plane/objects";
import { type Deployments, StuckPod } from "../deployments";
import type { Tenancy } from "../tenancy";

type Environment = Stored<"Environment">;

function builderImageOf({ spec }: Environment): string | undefined {
  return spec.version === 1 ? undefined : spec.builder?.image;
}

/** The one way to never start that needs no registry. */
function isInvalid(image: string): boolean {
  return /[A-Z]/.test(image.replace(/[:@][^/]*$/, ""));
}

/**
 * A build waits for a builder that was made for its Environment's present resourceVersion. From 1.25 one is made
 * only when the spec changes, so any other write leaves builds waiting.
 */
export class BuilderPods {
  /** By uid, each Environment as it was when its builder was made. */
  private readonly made = new Map<string, Environment>();

  constructor(
    private readonly context: Context,
    private readonly deployments: Deployments,
    tenancy: Tenancy,
  ) {
    const { store, release } = context;
    store.on("Environment", ({ type, object }) => {
      const { uid, generation } = object.metadata;
      if (type === "DELETED") this.made.delete(uid);
      else if (this.made.get(uid)?.metadata.generation !== generation || !release.has("reconcilers"))
        this.made.set(uid, object);
    });
    tenancy.onChange(
      store.reconcile("Environment", ({ metadata }) => {
        const made = this.made.get(metadata.uid);
        return made && tenancy.serves("buildermgr", metadata.namespace) ? this.publish(made) : undefined;
      }),
    );
  }

  /** False too if the Environment declares no builder, since such a build fails at once. */
  isMissingFor({ spec }: Stored<"Package">): boolean {
    const environment = this.context.store.get("Environment", spec.environment);
    const image = environment && builderImageOf(environment);
    if (!image) return false;
    const { uid, resourceVersion } = environment.metadata;
    return isInvalid(image) || this.made.get(uid)?.metadata.resourceVersion !== resourceVersion;
  }

  private async publish(environment: Environment): Promise<void> {
    const { api, store } = this.context;
    const { namespace, uid, resourceVersion } = environment.metadata;
    const name = `${environment.metadata.name}-${resourceVersion}`;
    const builders = store
      .list("Deployment")
      .filter(({ metadata }) => metadata.labels?.owner === "buildermgr" && metadata.ownerReferences?.[0]?.uid === uid);
    for (const { metadata } of builders) if (metadata.name !== name) await api.delete("Deployment", metadata);
    const image = builderImageOf(environment);
    if (!image || builders.some(({ metadata }) => metadata.name === name)) return;
    const [labels, ownerReferences] = [builderSelector(environment), ownedBy("Environment", environment)];
    const containers = [{ name: "builder", image }];
    await this.deployments.write({ name, namespace, labels, ownerReferences, replicas: 1, containers }, () => {
      if (isInvalid(image)) throw new StuckPod("InvalidImageName", "repository name must be lowercase");
    });
  }
}
