/** The TypeScript that says what each Node function of an app has. */
import type { DescribedHandler, DescribedVariable, StackDescription } from "../../contracts/stack-description";
import { Owners } from "../owners";

/** The first line, by which the file is known to be ours. */
export const MARK = "// Written by `cdktf-fission types`.";

const HEAD = `${MARK} Do not edit it.
import type { HandlerContext, HandlerResult } from "cdktf-fission";

/** A function's handler. \`Body\` is what the parser makes of the request's body. */
// prettier-ignore
export type Handler<Name extends keyof Functions, Body = unknown> =
  (context: Context<Name, Body>) => HandlerResult | Promise<HandlerResult>;

/** That handler's argument. */
// prettier-ignore
export type Context<Name extends keyof Functions, Body = unknown> =
  Omit<HandlerContext<Body>, "env" | "state"> & Functions[Name];

/** A function's variables, as in \`process.env as Env<"api">\`. */
// prettier-ignore
export type Env<Name extends keyof Functions> = Functions[Name]["env"];
`;

interface Member {
  readonly handler: DescribedHandler;
  readonly stack: string;
  /** A construct's path within that stack. */
  readonly label: (construct: string) => string;
}

/** Safe in code and in a comment. */
function quoted(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\u0085\u2028\u2029]|(?<=\*)\//g, escaped);
}

function commentOn({ source, callee = "" }: DescribedVariable, { label }: Member): string {
  if (source === "calls") return `A private URL of ${quoted(label(callee))}.`;
  if (source === "sends") return `A private URL that calls ${quoted(label(callee))} in the background.`;
  return source === "environment" ? "From its Environment." : `From \`${source}\`.`;
}

/** What only some of `members` have is optional. */
function entryOf(name: string, members: readonly Member[]): string[] {
  const markOf = (has: (handler: DescribedHandler) => boolean): string =>
    members.every(({ handler }) => has(handler)) ? "" : "?";
  const comments = new Map(
    members.flatMap((member) => member.handler.variables.map((each) => [each.name, commentOn(each, member)] as const)),
  );
  const variables = [...comments.keys()].sort().flatMap((variable) => {
    const mark = markOf((handler) => handler.variables.some((each) => each.name === variable));
    return [`      /** ${comments.get(variable)} */`, `      readonly ${quoted(variable)}${mark}: string;`];
  });
  const isStateful = ({ hasState }: DescribedHandler): boolean => hasState;
  const state = members.some(({ handler }) => isStateful(handler));
  return [
    `  ${quoted(name)}: {`,
    ...["    readonly env: {", ...variables, "    };"],
    ...(state ? [`    readonly state${markOf(isStateful)}: import("cdktf-fission").State;`] : []),
    "  };",
  ];
}

/** A function goes by its path within its stack. Where stacks share that, each also goes by `stack/path`. */
function byName(members: readonly Member[]): Map<string, Member[]> {
  const named = new Map<string, Member[]>();
  const add = (name: string, member: Member): void => void named.set(name, [...(named.get(name) ?? []), member]);
  for (const member of members) add(member.label(member.handler.construct), member);
  for (const [name, sharing] of [...named])
    if (sharing.length > 1) for (const member of sharing) add(`${member.stack}/${name}`, member);
  return named;
}

export function declarationsOf(descriptions: readonly StackDescription[]): string {
  const named = byName(
    descriptions.flatMap((description) => {
      const owners = new Owners(description);
      return description.handlers
        .filter(({ language }) => language === "node")
        .map((handler) => ({ handler, stack: description.stack, label: (path: string) => owners.label(path) }));
    }),
  );
  const entries = [...named.keys()].sort().flatMap((name) => entryOf(name, named.get(name)!));
  return [HEAD, "// prettier-ignore", "export interface Functions {", ...entries, "}", ""].join("\n");
}
