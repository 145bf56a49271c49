import fs from "node:fs";
import path from "node:path";
import { Construct } from "constructs";
import { type ISynthesisSession, TerraformStack } from "./framework";

/** The hook by which CDKTF lets a construct write files. It does not export its helper. */
const CUSTOM_SYNTHESIS = Symbol.for("cdktf/customSynthesis");

/** Where the library's files go that Terraform needs, from the stack's folder. */
export const ASSETS = "assets/fission";

/** Has the synth write a file, whose `relativePath` starts beside `cdk.tf.json`. `write` gets its whole path. */
export function addStackFile(
  scope: Construct,
  id: string,
  relativePath: string | (() => string),
  write: (file: string) => void,
): void {
  const onSynthesize = ({ outdir, manifest }: ISynthesisSession): void => {
    const { workingDirectory } = manifest.forStack(TerraformStack.of(scope));
    const file = path.join(outdir, workingDirectory, typeof relativePath === "string" ? relativePath : relativePath());
    fs.mkdirSync(path.dirname(file), { recursive: true });
    write(file);
  };
  Object.defineProperty(new Construct(scope, id), CUSTOM_SYNTHESIS, { value: { onSynthesize } });
}
