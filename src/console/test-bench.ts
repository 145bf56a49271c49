/** The Test page's memory. A form is answered with a redirect, so Back and reload send nothing and lose nothing. */
import { UserError } from "../base/user-error";
import { findFunction } from "../cluster/deployed/functions";
import type { Session } from "../cluster/session";
import { sendTestRequest, type TestForm, type TestOutcome } from "./test-request";

/** The same form from the same page within this time is a double click. */
const REPEAT_MS = 3000;
const KEPT_FUNCTIONS = 20;

interface Sending {
  readonly key: string;
  readonly outcome: Promise<TestOutcome>;
  endedAt?: number;
}

export interface TestState {
  readonly form: TestForm;
  readonly outcome?: TestOutcome;
}

export class TestBench {
  /** By function, the one that was last used last. */
  private readonly states = new Map<string, TestState>();
  private last?: Sending;

  constructor(private readonly session: Session) {}

  stateOf(name: string): TestState | undefined {
    return this.states.get(name);
  }

  private keep(name: string, state: TestState): void {
    const merged = { ...this.states.get(name), ...state };
    this.states.delete(name);
    this.states.set(name, merged);
    for (const old of [...this.states.keys()].slice(0, -KEPT_FUNCTIONS)) this.states.delete(old);
  }

  /** `page` tells one showing of the form from the next. */
  async send(name: string, form: TestForm, page: string): Promise<void> {
    this.keep(name, { form, outcome: undefined });
    const key = JSON.stringify([name, form, page]);
    if (this.last?.key !== key || Date.now() - (this.last.endedAt ?? Date.now()) > REPEAT_MS) {
      const sending: Sending = { key, outcome: this.call(name, form).finally(() => (sending.endedAt = Date.now())) };
      this.last = sending;
    }
    this.keep(name, { form, outcome: await this.last.outcome });
  }

  private async call(name: string, form: TestForm): Promise<TestOutcome> {
    try {
      return await sendTestRequest(this.session, await findFunction(this.session, name), form);
    } catch (error) {
      if (error instanceof UserError) return { result: error };
      throw error;
    }
  }
}
