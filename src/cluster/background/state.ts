/** Reads a function's keyed state. */
import { UserError } from "../../base/user-error";
import { keyspaceOf } from "../../fission/state";
import { parsed, type ServiceRequest, withService } from "../components/services";
import type { FissionFunction } from "../deployed/functions";
import type { Session } from "../session";
import { requireOn } from "./requirements";

type Ask = (path: string, query?: ServiceRequest["query"]) => Promise<Buffer | undefined>;

async function withKeyspace<T>(session: Session, fn: FissionFunction, work: (ask: Ask) => Promise<T>): Promise<T> {
  const keyspace = keyspaceOf(fn);
  if (!keyspace) throw new UserError(`The function "${fn.metadata.name}" has no state.`);
  await requireOn(session, "state");
  const scope = { "scope-namespace": session.namespace, "scope-keyspace": keyspace };
  return withService(session, "statesvc", (call) =>
    work((path, query) => call(`/v1/state${path}`, { query: { ...scope, ...query } })),
  );
}

export function listKeys(session: Session, fn: FissionFunction): Promise<string[]> {
  return withKeyspace(session, fn, async (ask) => {
    const keys: string[] = [];
    let cursor: string | undefined;
    do {
      const page = parsed<{ keys: string[] | null; cursor?: string }>(await ask("", { limit: "1000", cursor }));
      keys.push(...(page?.keys ?? []));
      cursor = page?.cursor;
    } while (cursor);
    return keys;
  });
}

export async function readValue(session: Session, fn: FissionFunction, key: string): Promise<Buffer> {
  const value = await withKeyspace(session, fn, (ask) => ask(`/${encodeURIComponent(key)}`));
  if (!value) throw new UserError(`The function "${fn.metadata.name}" has no key "${key}".`);
  return value;
}
