/** What `rollback` and `restart` share: they check and wait as a deploy does, with nothing but the cluster. */
import type { Stored } from "../cluster/api/objects";
import type { Session } from "../cluster/session";
import type { FunctionCheck, HealthRequest } from "../contracts/step-inputs";
import { STATE_ANNOTATION } from "../fission/labels";
import { excusing, type IfAble } from "./ability";
import { Trials } from "./check/trials";
import { errorOf, findingFor } from "./findings";
import { LiveObjects } from "./live-objects";

export interface OperationOptions {
  /** Load the code, and do not call it. */
  readonly skipHealthCheck?: boolean;
  readonly warn: (text: string) => void;
}

export interface Checked {
  readonly fn: Stored<"Function">;
  readonly healthCheck?: HealthRequest;
}

export class Operation {
  readonly live: LiveObjects;
  readonly ifAble: IfAble;

  constructor(
    readonly session: Session,
    { warn }: OperationOptions,
  ) {
    this.live = new LiveObjects(session.cluster);
    const said = new Set<string>();
    this.ifAble = excusing((reason) => void (said.has(reason) || (said.add(reason), warn(`Not verified. ${reason}`))));
  }

  /** Fails with `ending` unless each loads. With `needsNewPods` that is in pods that start now. */
  async check(functions: readonly Checked[], ending: string, needsNewPods = false): Promise<void> {
    const { namespace, fissionNamespace } = this.session;
    const items = functions.map(({ fn: { metadata, spec }, healthCheck }): FunctionCheck => {
      const { name, labels } = metadata;
      const subject = { path: name, name, namespace, fissionNamespace };
      return { kind: "Function", ...subject, labels, spec, healthCheck, whenUnable: "say" };
    });
    const state = functions[0]?.fn.metadata.annotations?.[STATE_ANNOTATION] ?? "";
    const findings = await new Trials(this.live, { state, ifAble: this.ifAble, needsNewPods }).run(items);
    const hint = functions.some(({ healthCheck }) => healthCheck) ? " --skip-health-check only loads the code." : "";
    if (findings.length > 0)
      throw errorOf(
        findings.map((finding) => ({ ...finding, advice: undefined })),
        ending + hint,
      );
  }

  /** Sees each through, whatever happens to another. */
  async forEach(
    functions: readonly Stored<"Function">[],
    work: (fn: Stored<"Function">) => Promise<unknown>,
    ending?: string,
  ): Promise<void> {
    const outcomes = functions.map((fn) => work(fn).then(() => [], findingFor(fn.metadata.name)));
    const findings = (await Promise.all(outcomes)).flat();
    if (findings.length > 0) throw errorOf(findings, ending);
  }
}
