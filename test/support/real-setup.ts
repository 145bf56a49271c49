/** Runs once before `npm run test:cluster`, and tells the tests which Fission they face. */
import type { TestProject } from "vitest/node";
import { connect } from "../../src/cluster/api/client";
import { readInstallation } from "../../src/cluster/components/installation";

export interface RealFission {
  readonly kubeconfigPath: string;
  readonly version: string;
  readonly tenancy: string;
  /** An address of this machine that pods can reach. */
  readonly hostAddress: string;
}

declare module "vitest" {
  interface ProvidedContext {
    realFission?: RealFission;
  }
}

export default async function setup(project: TestProject): Promise<void> {
  const { FISSION_TEST_KUBECONFIG: kubeconfigPath, FISSION_TEST_HOST_ADDRESS: hostAddress } = process.env;
  if (!kubeconfigPath || !hostAddress) {
    throw new Error(
      "Set FISSION_TEST_KUBECONFIG to the kubeconfig of a cluster with Fission that is meant for tests, and " +
        "FISSION_TEST_HOST_ADDRESS to an address of this machine that its pods can reach.",
    );
  }
  const cluster = connect({ kubeconfig: kubeconfigPath });
  const installation = await readInstallation({ cluster, namespace: "default", fissionNamespace: "fission" });
  if (!installation?.release)
    throw new Error(`${kubeconfigPath} names a cluster with no Fission in namespace "fission".`);
  const version = installation.release.name;
  project.provide("realFission", { kubeconfigPath, version, tenancy: installation.tenancy, hostAddress });
}
