/** The file of handlers' types, in a user's project. */
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { readOptionalText } from "../../archive/text";
import { messageOf, UserError } from "../../base/user-error";
import type { Stack } from "../synth";
import { declarationsOf, MARK } from "./declarations";

export const TYPES_FILE = "fission-types.d.ts";

export class TypesFile {
  /** With "foreign", the user has a file of that name. */
  readonly status: "missing" | "foreign" | "stale" | "current";
  private readonly path: string;
  private readonly text: string;

  /** `stacks` are all that the app has. */
  constructor(project: string, stacks: readonly Stack[]) {
    this.path = path.join(project, TYPES_FILE);
    this.text = declarationsOf(stacks.map(({ description }) => description));
    // Git may have changed the line ends.
    const present = readOptionalText(this.path)?.replaceAll("\r\n", "\n");
    if (present === undefined) this.status = "missing";
    else if (present !== "" && !present.includes(MARK)) this.status = "foreign";
    else this.status = present === this.text ? "current" : "stale";
  }

  async write(): Promise<void> {
    if (this.status === "foreign")
      throw new UserError(`${this.path} exists, and this command has not written it. Move it away.`);
    if (this.status === "current") return;
    await writeFile(this.path, this.text).catch((error: unknown) => {
      throw new UserError(`Cannot write ${TYPES_FILE}: ${messageOf(error)}`);
    });
  }
}
