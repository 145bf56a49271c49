/** What the user must know about an import, and the files that go with its stack. */
import { printable } from "../cluster/plain-text";
import type { Note } from "./found";
import { classNameOf } from "./program";

const HEADINGS: Record<Note["type"], string> = { lost: "Not carried:", differs: "Carried with a difference:" };

/** Each reason once, with its objects and fields. Empty if there is nothing to say. */
export function reportOf(notes: readonly Note[]): string {
  const sections = (["lost", "differs"] as const).flatMap((type) => {
    const found = notes.filter((note) => note.type === type);
    const lines = [...new Set(found.map(({ reason }) => reason))].flatMap((reason) => [
      `  ${reason.replace(/^./, (first) => first.toUpperCase())}.`,
      ...found
        .filter((note) => note.reason === reason)
        .map(({ object, field }) => `    ${object}${field ? `: ${field}` : ""}`),
    ]);
    return lines.length > 0 ? [[HEADINGS[type], ...lines.map(printable)].join("\n")] : [];
  });
  return sections.join("\n\n");
}

export function readmeOf(stack: string, report: string): string {
  const differences =
    report && `\n## What the import could not keep as it was\n\n${report.replace(/^(?=.)/gm, "    ")}\n`;
  return `# ${stack}

The stack is in \`main.ts\`. Each \`adopt\` takes over an object that is on the cluster already.

\`\`\`sh
npm install
npx cdktf-fission diff     # against the cluster in KUBE_CONFIG_PATH, else in ~/.kube/config
npx cdktf-fission deploy   # from then on, stop running \`fission spec apply\` on these objects
npx cdktf-fission dev      # a local cluster that serves each edit as you save it
npm test                   # checks that the stack synthesizes
\`\`\`
${differences}`;
}

export function testOf(stack: string): string {
  return `import assert from "node:assert/strict";
import { test } from "node:test";
import { Testing } from "cdktf";
import { ${classNameOf(stack)} } from "./main";

test("synthesizes Fission's objects", () => {
  assert.match(Testing.synth(new ${classNameOf(stack)}(Testing.app(), "${stack}"), true), /fission\\.io\\/v1/);
});
`;
}
