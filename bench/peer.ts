/** The same functions through `fission spec apply`, on a real cluster. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { dump } from "js-yaml";
import { Runtime } from "../constructs";
import { cleanEnv } from "../test/support/terraform";
import { type Fleet, timed } from "./fleet";
import { awaitFullPools } from "./pools";

const ANSWER_SECONDS = 120;

function specsOf(functions: readonly string[]): object[] {
  const named = (name: string): object => ({ name: `peer-${name}`, namespace: "default" });
  const object = (kind: string, name: string, spec: object): object => ({
    apiVersion: "fission.io/v1",
    kind,
    metadata: named(name),
    spec,
  });
  const environment = named("python");
  const InvokeStrategy = { StrategyType: "execution", ExecutionStrategy: { ExecutorType: "poolmgr" } };
  return [
    { apiVersion: "fission.io/v1", kind: "DeploymentConfig", name: "peer", uid: randomUUID() },
    object("Environment", "python", { version: 3, poolsize: 3, runtime: { image: Runtime.PYTHON.image } }),
    ...functions.flatMap((name) => [
      { kind: "ArchiveUploadSpec", name, include: [`${name}/*`] },
      object("Package", name, { environment, deployment: { type: "url", url: `archive://${name}` } }),
      object("Function", name, {
        environment,
        InvokeStrategy,
        package: { packageref: named(name), functionName: "main.main" },
      }),
      object("HTTPTrigger", name, {
        relativeurl: `/peer/${name}`,
        methods: ["GET"],
        functionref: { type: "name", name: `peer-${name}` },
      }),
    ]),
  ];
}

export class Peer {
  /** It uses `fleet` only for its files. */
  constructor(
    private readonly fleet: Fleet,
    private readonly kubeconfig: string,
    private readonly routerUrl: string,
  ) {
    const [config, ...objects] = specsOf(fleet.functions).map((spec) => dump(spec, { noRefs: true }));
    fleet.write("specs/fission-deployment-config.yaml", config!);
    fleet.write("specs/functions.yaml", objects.join("---\n"));
  }

  async spec(command: "apply" | "destroy"): Promise<number> {
    const env = cleanEnv({ KUBECONFIG: this.kubeconfig });
    return (await timed("fission", ["spec", command], this.fleet.directory, env)).seconds;
  }

  /** Seconds until the new code answers, for which the peer does not wait. */
  async changeOne(release: number): Promise<number> {
    await awaitFullPools(this.kubeconfig);
    const [wanted, started] = [this.fleet.edit(release), performance.now()];
    const seconds = (): number => (performance.now() - started) / 1000;
    await this.spec("apply");
    while ((await (await fetch(`${this.routerUrl}/peer/fn0`)).text()) !== wanted) {
      if (seconds() > ANSWER_SECONDS) throw new Error("The peer's new code never answered.");
      await sleep(50);
    }
    return seconds();
  }
}
