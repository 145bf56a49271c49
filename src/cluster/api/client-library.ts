/** The build replaces this module with a bundle of it, since the whole Kubernetes client takes 0.6 s to load. */
export { KubeConfig } from "@kubernetes/client-node";
