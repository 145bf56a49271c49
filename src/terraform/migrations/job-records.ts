/** What keeps an upgrade from running a Job again. */
import type { Construct } from "constructs";
import type { RecordRef } from "../../job/record";
import { type Body, DataBlock } from "../block";
import { concat, type Expression, hcl, type Text } from "../expression";
import type { Target } from "../target";

/** Format 1 missed a Tenant that is declared after its Job, and so kept the record in another namespace. */
export class FormerRecord {
  private readonly secret: DataBlock;

  /** Create it with the Job. `place` says where the record belongs, by what has been declared so far. */
  constructor(scope: Construct, target: Target, place: () => RecordRef) {
    const former = place();
    const body = (): Body => ({ provider: target.providerAddress, arguments: { metadata: former } });
    this.secret = new DataBlock(
      scope,
      "Former",
      "kubernetes_secret_v1",
      body,
      () => former.namespace !== place().namespace,
    );
  }

  /** Undefined if the record has not moved. Ask at synth. */
  at(path: string): Expression | undefined {
    return this.secret.isDeclared ? this.secret.at(path) : undefined;
  }
}

/**
 * Format 1 did not count the code that a package borrows from other projects, and format 2 only some of it. So that
 * joins the Job's `key` only once it differs from its `first` value.
 */
export function withBorrowedCode(key: Text, hash: string, first: Expression): Text {
  return concat(key, hcl`${first} == ${hash} ? "" : ${hash}`);
}
