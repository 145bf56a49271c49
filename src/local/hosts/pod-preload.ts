/** Loaded before a script that runs in a function's pod outside a host, to give it the pod's volumes and name resolution. */
import { resolveServices, type ServicePorts } from "./cluster-dns";
import { mount } from "./mounts";
import { SERVICES_VARIABLE } from "./protocol";

mount(process.cwd(), ["/secrets", "/configs"]);
resolveServices(JSON.parse(process.env[SERVICES_VARIABLE]!) as ServicePorts, "ask the system");
