/** The flags that give Terraform its variables. */
import { type Command, InvalidArgumentError } from "commander";

export interface VariableFlags {
  readonly var?: string[];
  readonly varFile?: string[];
}

/** For a flag that may be given many times. */
export const collect =
  (parse: (text: string) => string[]) =>
  (text: string, earlier: string[] = []): string[] => [...earlier, ...parse(text)];

function parseVariable(text: string): string[] {
  if (/^[\w-]+=/.test(text)) return [text];
  throw new InvalidArgumentError("Write it as name=value.");
}

export function withVariableOptions(command: Command): Command {
  return command.option("--var <name=value>", "a Terraform variable", collect(parseVariable)).option(
    "--var-file <file>",
    "a file of Terraform variables",
    collect((file) => [file]),
  );
}
