/** All that Fission does with its store. */
import type { Context } from "../../context";
import type { CallFunction } from "../events/caller";
import { BackgroundCalls } from "./background-calls";
import { KeyedState } from "./keyed-state";
import { Saved } from "./saved";
import { Topics } from "./topics";
import { Workflows } from "./workflows";

export type StorePorts = Readonly<Record<"statestore" | "statesvc" | "workflow", number>>;

export class StoredWork {
  readonly state: KeyedState;
  readonly topics: Topics;
  readonly calls: BackgroundCalls;
  private readonly workflows: Workflows;

  constructor(context: Context, call: CallFunction) {
    const saved = new Saved(context);
    this.state = new KeyedState(context, saved);
    this.topics = new Topics(context, saved, call);
    this.calls = new BackgroundCalls(context, saved, call, this.topics);
    this.workflows = new Workflows(context, saved, call);
  }

  /** Call it once the router can answer, since it goes on with what the last run has left. */
  async start(): Promise<Omit<StorePorts, "statesvc">> {
    this.calls.resume();
    return { statestore: await this.topics.start(), workflow: await this.workflows.start() };
  }
}
