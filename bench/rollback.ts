/** `rollback` of one function in 50, against `deploy --changed` of that function. */
import { changeOne, medianOf } from "./changed";
import { deployed, onCluster } from "./clusters";
import { Fleet } from "./fleet";
import { expectThat, row, table } from "./report";

export function measureRollback(crdsDirectory: () => string): Promise<void> {
  return onCluster(crdsDirectory, (cluster) =>
    deployed(new Fleet("kubectl", 50), cluster, async (fleet) => {
      const changed = await changeOne(fleet);
      const rolledBack = await medianOf(async () => {
        const before = await fleet.warmFirst();
        const seconds = await fleet.rollBackFirst();
        if ((await fleet.callFirst()) === before) throw new Error("The same code answers after the rollback.");
        return seconds;
      });
      table(
        `One function of 50, ${typeof cluster === "string" ? "local" : "real"} cluster, s`,
        "deploy --changed",
        "rollback",
      );
      row(changed, rolledBack);
      expectThat("rollback, time against deploy --changed under kubectl", rolledBack / changed, "at most", 0.5, "x");
    }),
  );
}
