/** Background calls that have failed for good. Fission has one list for all namespaces, so each answer is filtered. */
import { UserError } from "../../base/user-error";
import { internalPath } from "../../fission/components/services";
import { DEAD_LETTERS_PATH, type DeadLetter, MODE_HEADER } from "../../fission/events/background";
import { type CallService, parsed, withService } from "../components/services";
import { findFunction } from "../deployed/functions";
import type { Session } from "../session";
import { requireOn } from "./requirements";

async function withRouter<T>(session: Session, work: (call: CallService) => Promise<T>): Promise<T> {
  await requireOn(session, "backgroundCalls");
  return withService(session, "router", work);
}

/** Newest first. */
export function listDeadLetters(session: Session): Promise<DeadLetter[]> {
  return withRouter(session, async (call) => {
    const letters: DeadLetter[] = [];
    // It filters after paging, so a page may be empty before the last.
    let token: string | undefined;
    do {
      const query = { namespace: session.namespace, limit: "1000", token };
      const page = parsed<{ messages: DeadLetter[] | null; nextToken?: string }>(
        await call(`${DEAD_LETTERS_PATH}/list`, { query }),
      );
      letters.push(...(page?.messages ?? []));
      token = page?.nextToken;
    } while (token);
    return letters.filter((letter) => letter.function).sort((a, b) => b.diedAt.localeCompare(a.diedAt));
  });
}

async function show({ namespace }: Session, call: CallService, id: string): Promise<Required<DeadLetter>> {
  const letter = parsed<Required<DeadLetter>>(await call(`${DEAD_LETTERS_PATH}/show`, { query: { id } }));
  if (letter?.namespace === namespace && letter.envelope) return letter;
  throw new UserError(
    `There is no dead letter "${id}" in namespace "${namespace}". \`cdktf-fission failures\` lists them.`,
  );
}

export function readDeadLetter(session: Session, id: string): Promise<Required<DeadLetter>> {
  return withRouter(session, (call) => show(session, call, id));
}

/** Sends none unless all can be sent. With `to`, that function gets them as new calls, and the letters stay. */
export function retryDeadLetters(session: Session, ids: readonly string[], to?: string): Promise<void> {
  const { cluster, namespace } = session;
  return withRouter(session, async (call) => {
    const letters: Required<DeadLetter>[] = [];
    for (const id of new Set(ids)) letters.push(await show(session, call, id));
    if (to === undefined) {
      for (const { id, function: name } of letters) {
        if (!(await cluster.get("Function", { namespace, name: name.split(":")[0]! })))
          throw new UserError(
            `The dead letter "${id}" is for ${name}, which no longer exists. Name its successor with --to.`,
          );
      }
      return void (await call(`${DEAD_LETTERS_PATH}/redrive`, { body: { ids } }));
    }
    const { metadata } = await findFunction(session, to);
    for (const { method, query, headers, body = "" } of letters.map(({ envelope }) => envelope)) {
      const path = internalPath(namespace, metadata.name) + (query ? `?${query}` : "");
      const answer = await call(path, {
        method,
        headers: { ...headers, [MODE_HEADER]: "async" },
        body: Buffer.from(body, "base64"),
      });
      if (!answer) throw new UserError(`The router does not know ${metadata.name} yet. Try again.`);
    }
  });
}
