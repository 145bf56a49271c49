/** A Package that is never edited, since Fission would not rebuild it. See doc/architecture.md for each piece. */
import type { Construct } from "constructs";
import { API_VERSION, type Spec } from "../../fission/kinds";
import { Block, type Body, DataBlock, verbatim } from "../block";
import { membersOf } from "../deploy/assembly";
import { type PlainPackage, whenUnable } from "../deploy/members";
import { deployStampOf } from "../deploy/references";
import { concat, digest, type Dynamic, hcl, isDynamic, raw, type Text } from "../expression";
import type { ITerraformDependable } from "../framework";
import { addStep, type Step } from "../steps/provisioner";
import type { Target } from "../target";
import type { Description } from "./description";
import { Manifest } from "./manifest";

/**
 * Up to format 2 a build waited for its Environment, and now that waits for the build's check. Terraform keeps
 * dependencies by address, so with both kinds of Package at one address it would find a cycle in a destroy.
 */
export const BUILT = "Built";

export interface PackageResourcesOptions {
  readonly target: Target;
  readonly namespace: string;
  /** All that makes this Package another one when it changes. Called at synth too, since `adopt` renames Environments. */
  readonly identity: () => unknown;
  readonly isBuilt: boolean;
  readonly timeoutSeconds: number;
  readonly fissionNamespace: string;
  readonly verify: boolean | undefined;
  readonly environment: () => string;
  /** The Environment whose builder builds it, which may be a copy. */
  readonly builder: () => Text;
  readonly describe: () => Pick<Description, "name" | "labels" | "annotations" | "dependsOn"> & {
    readonly spec: Dynamic<Spec<"Package">>;
  };
}

export class PackageResources {
  readonly manifest: Manifest;
  /** Done once the code can be served. */
  readonly ready: ITerraformDependable;

  constructor(
    private readonly scope: Construct,
    private readonly options: PackageResourcesOptions,
  ) {
    const { target, namespace, isBuilt, timeoutSeconds } = options;
    const { identity: content } = options;
    const archive = isBuilt ? "spec.source" : "spec.deployment";
    this.manifest = new Manifest(scope, {
      target,
      kind: "Package",
      id: isBuilt ? BUILT : undefined,
      // A key must be known at plan time. A revision need not be, but it could not retry a build that timed out.
      identity:
        isBuilt || !isDynamic(content())
          ? { type: "keyed", content }
          : { type: "replaced", also: () => digest(content(), 8) },
      describe: () => {
        const { spec, ...description } = options.describe();
        return {
          ...description,
          namespace,
          spec: () => spec,
          handling: {
            // Where it was built is of no concern afterwards.
            frozen: [archive, "spec.environment"],
            hidden: [`${archive}.literal`],
            computed: isBuilt ? ["spec.deployment"] : [],
            wait: { field: "status.buildstatus", pattern: "^(succeeded|failed|none)$", timeoutSeconds },
          },
        };
      },
    });
    if (isBuilt) this.manifest.waitFor(this.checkBuilder(scope, options));
    this.ready = isBuilt ? this.checkBuild(scope, options) : this.resource;
  }

  get resource(): Block {
    return this.manifest.resource;
  }

  get name(): Text {
    return this.manifest.name;
  }

  /** Undefined if it is built, or only Terraform knows its content. Ask at synth. */
  get plain(): PlainPackage | undefined {
    const { prefix, resource } = this;
    return !this.options.isBuilt && typeof prefix === "string" && resource.isDeclared
      ? { resource, prefix }
      : undefined;
  }

  /** How the names of this code's Packages start, if it is keyed. */
  private get prefix(): Text | undefined {
    const { key } = this.manifest.naming;
    return key && concat(this.options.describe().name, "-", key, "-");
  }

  /** Keeps its key and files in the state. They change once `users` have the new code, so they are what those run. */
  keepListing(files: string, users: () => readonly ITerraformDependable[]): void {
    const body = (): Body => ({
      arguments: { input: { files, key: this.manifest.naming.key } },
      dependsOn: [this.ready, ...users()],
    });
    const listing = new Block(this.scope, "Files", "terraform_data", body, { role: "listing" });
    membersOf(this.options.target).listings.push(listing);
  }

  /** Fission leaves a build pending for ever if its builder is out of date or cannot start. */
  private checkBuilder(scope: Construct, options: PackageResourcesOptions): Block {
    const { target, namespace, fissionNamespace, timeoutSeconds } = options;
    const describe = (): Step<"builder"> => {
      const { name } = options.describe();
      const key = this.manifest.naming.key!;
      const subject = { path: scope.node.path, name, namespace, fissionNamespace };
      const build = {
        environment: options.builder(),
        shownAs: options.environment(),
        prefix: this.prefix!,
        timeoutSeconds,
      };
      return {
        trigger: [key, target.options.applier, deployStampOf(target)],
        input: { ...subject, ...build },
        whenUnable: whenUnable(options.verify),
        dependsOn: this.manifest.dependencies,
        lifecycle: { create_before_destroy: true },
      };
    };
    return addStep(scope, "Builder", { name: "builder", target, describe });
  }

  private checkBuild(scope: Construct, { target, namespace }: PackageResourcesOptions): DataBlock {
    const status = raw("self.object.status");
    const message = concat(
      `${scope.node.path}: the build failed, so the functions keep their previous code. `,
      "Fix the code, or raise buildId to build it again as it is. The builder's log:\n",
      verbatim(hcl`try(coalesce(${status}.buildlog), "(empty)")`),
    );
    return new DataBlock(scope, "Build", "kubernetes_resource", () => ({
      provider: target.providerAddress,
      dependsOn: [this.resource],
      arguments: { api_version: API_VERSION, kind: "Package", metadata: { name: this.name, namespace } },
      lifecycle: { postcondition: [{ condition: hcl`${status}.buildstatus != "failed"`, error_message: message }] },
    }));
  }
}
