/** Loaded before a Job's script, to give it a pod's service account files and name resolution. */
import { resolveServices, type ServicePorts } from "./cluster-dns";
import { mount } from "./mounts";

const pod = JSON.parse(process.env.LOCAL_POD!) as { root: string; namespace: string; services: ServicePorts };

mount(pod.root, ["/var/run/secrets/kubernetes.io"]);
resolveServices(pod.services, "fail", pod.namespace);
