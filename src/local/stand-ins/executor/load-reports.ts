import { messageOf } from "../../../base/user-error";
import type { Stored } from "../../../cluster/api/objects";
import { EXECUTOR_LOG } from "../../../fission/components/executor-log";
import { PodLog } from "../../node/pod-log";
import type { Metrics } from "../router/metrics";

/** What the executor says of each load, in its log and its metrics. */
export class LoadReports {
  readonly log = new PodLog();

  constructor(private readonly metrics: Metrics) {}

  async around<T>(fn: Stored<"Function">, load: () => Promise<T>): Promise<T> {
    const { name, namespace } = fn.metadata;
    const write = (msg: string, fields: object): void =>
      this.log.write(JSON.stringify({ msg, function: name, ...fields }));
    write(EXECUTOR_LOG.started, { namespace });
    try {
      const loaded = await load();
      write(EXECUTOR_LOG.loaded, { namespace });
      this.metrics.countColdStart(fn.metadata);
      return loaded;
    } catch (error) {
      write(EXECUTOR_LOG.failed, { error: messageOf(error) });
      throw error;
    }
  }
}
