/** Has pooled functions wait for their Environment's pool. One step for all Environments could make a cycle. */
import { executorOf } from "../../fission/components/workloads";
import type { Spec } from "../../fission/kinds";
import { digest } from "../expression";
import type { Steps } from "./batch";
import { isMove, type Member, whenUnableToTidy, writtenOf } from "./members";
import { type Needs, waitFor } from "./needs";
import { nameFor } from "./references";

/** A Job's Function has no verification. */
const isPooled = ({ kind, verification }: Member): boolean =>
  kind === "Function" &&
  (!verification || executorOf({ spec: verification.object.spec as Spec<"Function"> }) === "poolmgr");

/** Returns the addresses of the steps. `orderMark` is that of the waves. */
export function addPools(maker: Steps, needs: Needs, members: readonly Member[], orderMark: string): string[] {
  const pooled = new Set(members.filter(isPooled).map(({ resource }) => resource.address));
  const forced = needs.createdFirst();
  return members
    .filter((member) => member.kind === "Environment" && isMove(member))
    .flatMap((environment) => {
      const { address } = environment.resource;
      const users = needs.usersOf(address).filter((user) => pooled.has(user));
      if (users.length === 0) return [];
      const whenUnable = whenUnableToTidy([environment]);
      // Terraform finds a cycle when it replaces a step that has lost `create_before_destroy`.
      const mark = digest([address, orderMark, users.some((user) => forced.has(user))], 6) as string;
      const step = maker.addBatch({
        step: "pool",
        name: `${nameFor(maker.target, "pool")}-${mark}`,
        items: maker.add.resolve({ [address]: writtenOf(environment, whenUnable) }),
        whenUnable: [whenUnable],
        dependsOn: [],
        follows: [address],
      });
      for (const user of users) waitFor(needs.blocks.get(user)!, step);
      return step;
    });
}
