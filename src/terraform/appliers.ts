import type { Applier } from "./applier";
import { kubectlApplier } from "./kubectl-applier";
import { kubernetesApplier } from "./kubernetes-applier";
import type { ApplierName } from "./target";

export const APPLIERS: Record<ApplierName, Applier> = { kubernetes: kubernetesApplier, kubectl: kubectlApplier };
