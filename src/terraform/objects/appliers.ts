import type { ApplierName } from "../target";
import type { Applier } from "./applier";
import { kubectlApplier } from "./kubectl-applier";
import { kubernetesApplier } from "./kubernetes-applier";

export const APPLIERS: Record<ApplierName, Applier> = { kubernetes: kubernetesApplier, kubectl: kubectlApplier };
