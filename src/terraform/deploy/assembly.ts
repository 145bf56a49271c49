/** Gives a stack, for each of its clusters, the blocks that span a whole deploy. */
import type { DescribedStep } from "../../contracts/stack-description";
import type { BlockJson } from "../../contracts/terraform-config";
import { Block } from "../block";
import { StackDescriber } from "../describer";
import { isDynamic } from "../expression";
import { ownAlias } from "../own-providers";
import { addStepScript } from "../steps/provisioner";
import { perTarget, type Target } from "../target";
import { editConfig } from "../writing";
import { Additions } from "./additions";
import { addApplierGuard } from "./applier-guard";
import { Steps } from "./batch";
import { Bridge } from "./bridge";
import { refuseEmptiedState } from "./emptied-state";
import { addFinish } from "./finish";
import { allowUnknowns } from "./imports";
import { explainFailedJobs } from "./job-order";
import { Leftovers } from "./leftovers";
import { addLulls } from "./lulls";
import { type Members, namesOf, whenUnableToTidy } from "./members";
import { Needs } from "./needs";
import { addPools } from "./pools";
import { Records } from "./records";
import { nameFor } from "./references";
import { Waves } from "./waves";

export const membersOf: (target: Target) => Members = perTarget((target) => {
  const members: Members = { objects: [], named: [], outcomes: [], listings: [] };
  let described = { steps: [] as readonly DescribedStep[], addresses: [] as readonly string[] };
  const describer = StackDescriber.of(target.stack);
  describer.add("steps", () => described.steps);
  describer.add("bookkeeping", () => described.addresses.map((address) => ({ address })));
  addStepScript(target.stack);
  editConfig(target.stack, (config) => {
    refuseEmptiedState(target.stack, config);
    const add = new Additions(target.stack, config);
    described = { steps: assemble(target, add, members), addresses: add.addresses };
  });
  return members;
});

/** The library's resources that this cluster's providers apply, by address. */
function blocksOn(target: Target, needs: Needs, own: ReadonlySet<string>): Map<string, BlockJson> {
  const providers = [target.providerAddress, `kubectl.${ownAlias(target)}`];
  const isHere = (address: string, { provider }: BlockJson): boolean =>
    own.has(address) && /^kube/.test(address) && providers.includes(provider as string | undefined);
  return new Map([...needs.blocks].filter(([address, block]) => isHere(address, block)));
}

function assemble(target: Target, add: Additions, { objects, named, outcomes, listings }: Members): DescribedStep[] {
  const all = objects.map((member) => member());
  const members = all.filter(({ resource, namespace }) => resource.isDeclared && namespace !== undefined);
  if (all.length === 0) return [];
  if (members.length === 0) {
    // The claims of a stack that has only Tenants, or lets go of everything, still refer to these.
    for (const word of ["state", "stamp"] as const) add.local(nameFor(target, word), "");
    return [];
  }
  const needs = new Needs(add.config);
  const declared = target.stack.node
    .findAll()
    .filter((each): each is Block => each instanceof Block && each.isDeclared);
  const own = new Set(declared.map(({ address }) => address));
  const letGo = namesOf(all.filter(({ resource }) => !resource.isDeclared));
  const kept = [...letGo, ...named.map((name) => name()).filter((name) => !isDynamic(name))];

  const records = new Records(target, add, needs, members);
  const { deployer, record } = records;
  addApplierGuard(target, add, members);
  const maker = new Steps(target, add, deployer, whenUnableToTidy(members));
  const jobs = outcomes.filter(({ isDeclared }) => isDeclared).map(({ address }) => address);
  const waves = new Waves(maker, needs, members, jobs, own);
  waves.add(new Set(listings.map(({ address }) => address)));
  const pools = addPools(maker, needs, members, waves.mark);
  const lulls = addLulls(maker, needs, members, waves);
  const ordered = new Needs(add.config);
  const young = new Leftovers(target, add, records).handle(members, ordered);
  const imported = allowUnknowns(target, { add, records, needs: ordered }, members, young);
  explainFailedJobs(add, members, jobs);
  const blocks = blocksOn(target, needs, own);
  const bridge = new Bridge(maker, records, members, kept);
  const after = [record, ...jobs];
  const finish = addFinish(maker, {
    members,
    imported,
    kept,
    bridge,
    blocks,
    steps: [...waves.steps, ...pools, ...lulls],
    after,
  });
  bridge.addAfter(finish, [...blocks.keys()]);
  return maker.described;
}
