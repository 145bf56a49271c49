/** Terraform deletes a Function or a route that has been renamed before it creates the new one. */
import type { Names } from "../../step-inputs";
import type { Block as Settings } from "../../terraform-config";
import { digest, raw } from "../expression";
import { ownAlias } from "../own-providers";
import { provisioner } from "../provisioner";
import type { Steps } from "./batch";
import { type Member, namesOf } from "./members";
import { nameFor } from "./references";

const BRIDGED_KINDS = ["Environment", "Function", "HTTPTrigger"];

/** Arguments of both providers, one of which is nearly always unset. */
const SPARE_ARGUMENTS = ["username", "tls_server_name", "proxy_url", "config_context_auth_info"];

/**
 * The step has copies answer in the meantime. A resource that the stack no longer has can be made to wait only through
 * its provider, so one of that's unset arguments refers to the step.
 */
export function addBridge(maker: Steps, members: readonly Member[], kept: Names): void {
  const { target, add } = maker;
  const bridged = members.filter(({ kind, naming }) => BRIDGED_KINDS.includes(kind) && naming.isEdited);
  const staying = [...namesOf(bridged.filter(({ enabled }) => enabled !== false)), ...kept];
  const input = { ...maker.deployer, staying };
  const step = add.resource("terraform_data", nameFor(target, "bridge"), {
    triggers_replace: digest(staying.map((each) => JSON.stringify(each)).sort(), 16),
    lifecycle: { create_before_destroy: true },
    provisioner: provisioner(target, "bridge", input, maker.whenUnable),
  });
  maker.describe("bridge", step);

  for (const type of new Set(members.map((member) => member.target.options.applier))) {
    const alias = type === "kubectl" ? ownAlias(target) : target.provider.alias;
    const provider = [add.config.provider?.[type] ?? []].flat().find((each: Settings) => each.alias === alias)!;
    const spare = SPARE_ARGUMENTS.find((argument) => provider[argument] === undefined);
    if (spare) provider[spare] = add.resolve(raw(`[null, ${step}.triggers_replace][0]`));
  }
}
