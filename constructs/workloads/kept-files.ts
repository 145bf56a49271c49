/** The steps that give a site's versions their keepers: see src/shipping/sites/keepers.ts. */
import { DEV_VARIABLES } from "../../src/contracts/stack-description";
import type { KeepInput } from "../../src/contracts/step-inputs";
import type { Block } from "../../src/terraform/block";
import { whenUnable } from "../../src/terraform/deploy/members";
import { deployStampOf } from "../../src/terraform/deploy/references";
import { addStep, type Step } from "../../src/terraform/steps/provisioner";
import type { IPackage } from "../interfaces/package";
import type { OwnedObject } from "../object";
import { settingsOf } from "../scopes/settings";

type Particulars = Omit<Step<"keep">, "input" | "whenUnable"> & Pick<KeepInput, "address">;

/** Under `dev` no open page is to be spared. */
function addKeep(site: OwnedObject, id: string, code: IPackage, particulars: () => Particulars): Block[] {
  if (process.env[DEV_VARIABLES.isLocal]) return [];
  const { target, namespace } = site;
  const { fissionNamespace, verify } = settingsOf(site);
  const describe = (): Step<"keep"> => {
    const { address, trigger, ...rest } = particulars();
    return {
      ...rest,
      trigger: [...(trigger as unknown[]), deployStampOf(target)],
      input: {
        ...{ path: site.node.path, name: site.name, namespace, fissionNamespace, address },
        ...{ package: code.currentName, waits: verify !== false },
      },
      whenUnable: whenUnable(verify),
    };
  };
  return [addStep(site, id, { name: "keep", target, describe })];
}

/** Returns what the site's Function must wait for. */
export function keepFilesOf(site: OwnedObject, code: IPackage): Block[] {
  return addKeep(site, "Keep", code, () => ({
    // A new release key ends a rollback, which moves the site with no new Package.
    trigger: [code.currentName, site.patchable!.releaseKey],
    dependsOn: code.readiness,
    // It would get this from some dependents, and Terraform finds a cycle when it replaces a step that has lost it.
    lifecycle: { create_before_destroy: true },
  }));
}

/** A renamed site has no Function to own keepers until it has moved. Returns what its route must wait for. */
export function inheritFiles(site: OwnedObject, code: IPackage, address: KeepInput["address"]): Block[] {
  return addKeep(site, "Inherit", code, () => ({ trigger: [site.name, address], dependsOn: [site.resource], address }));
}
