/** Why a queue trigger that Fission has admitted delivers nothing. Its own status never says. */
import { maskPrivateUrls } from "../../fission/events/private-urls";
import { ignoring } from "../api/errors";
import type { Stored } from "../api/objects";
import { componentPod, connectorRefusal, fixFor } from "../components/features";
import type { Session } from "../session";
import type { StoredTrigger } from "./triggers";

/** It says only what the user may read. */
export async function readRefusals(
  session: Session,
  triggers: readonly StoredTrigger[],
): Promise<Map<StoredTrigger, string | undefined>> {
  const queues = (triggers as Stored<"MessageQueueTrigger">[]).filter(({ spec }) => spec.mqtkind === "keda");
  if (queues.length === 0) return new Map();
  const [fix, router, scalers = []] = await Promise.all([
    fixFor(session, "keda").catch(ignoring("forbidden")),
    componentPod(session, "router").catch(ignoring("forbidden")),
    session.cluster
      .list("ScaledObject", { namespace: session.namespace })
      .catch(ignoring("forbidden", "not-found", "no-fission")),
  ]);
  const refusalOf = ({ metadata, spec }: Stored<"MessageQueueTrigger">): string | undefined => {
    const { conditions } = scalers.find((each) => each.metadata.name === metadata.name)?.status ?? {};
    const unready = conditions?.find(({ type, status }) => type === "Ready" && status === "False");
    if (fix) return `nothing reads its queue. ${fix}`;
    return (
      connectorRefusal(router, spec.metadata?.httpEndpoint) ??
      (unready && maskPrivateUrls(`KEDA says: ${unready.message}`))
    );
  };
  return new Map(queues.map((trigger) => [trigger, refusalOf(trigger)]));
}
