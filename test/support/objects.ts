import * as fission from "../../constructs";
import { answering, type Fixture, ref } from "../local/fixture";

/** Node code that answers with the value of `expression`. */
export function saying(expression: string): fission.Code {
  return fission.Code.fromInline(answering(expression)["main.js"] as string, "main.js");
}

/** The identities of the Environment, the Function and the route that are all called `name`. */
export function uids(fixture: Fixture, name: string): Promise<string[]> {
  const kinds = ["Environment", "Function", "HTTPTrigger"] as const;
  return Promise.all(kinds.map(async (kind) => (await fixture.api.get(kind, ref(name)))!.metadata.uid));
}
