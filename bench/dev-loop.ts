import { setTimeout as sleep } from "node:timers/promises";
import { Dev, Project } from "../test/cli/project";

const EDITS = 11;
const GIVE_UP_MS = 30_000;

/** Nobody saves faster than this, and it lets the cluster start its next generic process. */
const PAUSE_MS = 1500;

const FILES = {
  python: (word: string) => ({ "python/main.py": `def main() -> str:\n    return "${word}"\n` }),
  node: (word: string) => ({ "node/main.js": `module.exports = async () => ({ status: 200, body: "${word}" });\n` }),
};

/** Milliseconds from saving a function's file under `cdktf-fission dev` to its new response, for each edit. */
export async function measureDevLoop(): Promise<{ python: number[]; node: number[] }> {
  const project = new Project();
  project.write({ ...FILES.python("first"), ...FILES.node("first") });
  project.writeApp(`
    const stack = new cdktf.TerraformStack(app, "bench");
    new KubernetesProvider(stack, "k8s", {});
    for (const [name, runtime] of [["python", fission.Runtime.PYTHON], ["node", fission.Runtime.NODE]]) {
      const environment = new fission.Environment(stack, name + "-env", { runtime });
      new fission.Function(stack, name, { environment, code: fission.Code.fromDirectory(name) }).addRoute("/" + name);
    }`);
  const dev = new Dev(project.directory);

  async function measure(language: keyof typeof FILES): Promise<number[]> {
    const url = dev.urlOf(`/${language}`);
    const times: number[] = [];
    await (await fetch(url)).text();
    for (let edit = 0; edit < EDITS; edit++) {
      await sleep(PAUSE_MS);
      const saved = performance.now();
      project.write(FILES[language](`edit ${edit}`));
      while ((await (await fetch(url)).text()) !== `edit ${edit}`) {
        if (performance.now() - saved > GIVE_UP_MS) throw new Error(`The edit was never served:\n${dev.output}`);
        await sleep(5);
      }
      times.push(Math.round(performance.now() - saved));
    }
    return times;
  }

  try {
    await dev.deployed();
    return { python: await measure("python"), node: await measure("node") };
  } finally {
    await dev.interrupt();
    project.remove();
  }
}
