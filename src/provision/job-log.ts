import type { Cluster } from "../cluster/api/client";
import { LogReader } from "../cluster/deployed/logs";
import { thrownIn } from "../cluster/loading/load-failure";
import type { JobLogInput } from "../contracts/step-inputs";
import { maskPrivateUrls } from "../fission/events/private-urls";
import { decodeRecord, encodeRecord } from "../job/record";

const LOG_LINES = 500;

/** Copies what a failed Job's function threw into its record, since the log goes with the pod in minutes. */
export async function keepJobLog(cluster: Cluster, input: JobLogInput): Promise<void> {
  const { name, namespace, fissionNamespace, record } = input;
  const { outcome, startedAt: since } = decodeRecord((await cluster.get("Secret", record))?.data);
  if (outcome !== "failed") return;
  const query = { functions: [name], since, tail: LOG_LINES };
  const lines = await new LogReader({ cluster, namespace, fissionNamespace }, query).read();
  const thrown = thrownIn(maskPrivateUrls(lines.map(({ text }) => text).join("\n")));
  if (thrown) await cluster.patch("Secret", record, { data: encodeRecord({ thrown }) });
}
