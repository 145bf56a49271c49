/** A rename leaves no link, and a keyspace that follows the function's name would start empty under the new one. */
import { UserError } from "../../base/user-error";
import type { Stored } from "../../cluster/api/objects";
import type { BridgeInput } from "../../contracts/step-inputs";
import { keyspaceOf } from "../../fission/state";
import type { Journal } from "../journal";

/** `functions` are all those of the namespace that `staying` is for. */
export function refuseStrandedState(
  journal: Journal,
  staying: BridgeInput["staying"],
  functions: readonly Stored<"Function">[],
): void {
  const declared = staying.filter(({ kind }) => kind === "Function");
  const established = functions.filter(({ metadata }) => journal.isOwn(metadata) && !journal.isYoung(metadata));
  const isNew = (name: string): boolean => !established.some(({ metadata }) => metadata.name === name);
  const newcomer = declared.find(({ name, data }) => data?.hasDefaultKeyspace && isNew(name));
  const stranded = established.find((fn) => {
    const keyspace = keyspaceOf(fn);
    return keyspace && !declared.some(({ name, data }) => name === fn.metadata.name || data?.keyspace === keyspace);
  });
  if (!newcomer || !stranded) return;
  throw new UserError(
    `This deploy removes ${stranded.metadata.name}, which has state, and adds ${newcomer.name}, whose state would be empty, so nothing was deleted. ` +
      `For a rename, set state: { keyspace: "${keyspaceOf(stranded)}" } on ${newcomer.name}. To start empty, set keyspace: "${newcomer.name}".`,
  );
}
