/** The step that gives a site's versions their keepers: see src/shipping/sites/keepers.ts. */
import { DEV_VARIABLES } from "../../src/contracts/stack-description";
import type { Block } from "../../src/terraform/block";
import { whenUnable } from "../../src/terraform/deploy/members";
import { deployStampOf } from "../../src/terraform/deploy/references";
import { addStep, type Step } from "../../src/terraform/steps/provisioner";
import type { IPackage } from "../interfaces/package";
import type { OwnedObject } from "../object";
import { settingsOf } from "../scopes/settings";

/** Returns what the site's Function must wait for. Under `dev` no open page is to be spared. */
export function keepFilesOf(site: OwnedObject, code: IPackage): Block[] {
  if (process.env[DEV_VARIABLES.isLocal]) return [];
  const { target, namespace } = site;
  const { fissionNamespace, verify } = settingsOf(site);
  const describe = (): Step<"keep"> => ({
    // A new release key ends a rollback, which moves the site with no new Package.
    trigger: [code.currentName, site.patchable!.releaseKey, deployStampOf(target)],
    input: {
      ...{ path: site.node.path, name: site.name, namespace, fissionNamespace },
      ...{ package: code.currentName, waits: verify !== false },
    },
    whenUnable: whenUnable(verify),
    dependsOn: code.readiness,
    // It would get this from some dependents, and Terraform finds a cycle when it replaces a step that has lost it.
    lifecycle: { create_before_destroy: true },
  });
  return [addStep(site, "Keep", { name: "keep", target, describe })];
}
