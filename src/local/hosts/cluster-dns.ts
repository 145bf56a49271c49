import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";

/** For each Service, as `name.namespace`, the loopback port behind each of its ports. */
export type ServicePorts = Readonly<Record<string, Readonly<Record<number, number>>>>;

type Lookup = (host: string, ...rest: unknown[]) => unknown;

const LOOPBACK = "127.0.0.1";

/** No listener can have this port, so connecting to it is refused. */
const CLOSED_PORT = 0;

/** Makes this process find the cluster's Services by name. Without `ask the system`, no DNS server is ever asked. */
export function resolveServices(services: ServicePorts, otherNames: "ask the system" | "fail", namespace = ""): void {
  const serviceOf = (host: string): ServicePorts[string] | undefined =>
    services[host.replace(/\.svc(\.cluster\.local\.?)?$/, "")] ?? services[`${host}.${namespace}`];
  const isLocal = (host: string): boolean => serviceOf(host) !== undefined || ["localhost", LOOPBACK].includes(host);
  const notFound = (hostname: string): Error =>
    Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), {
      code: "ENOTFOUND",
      syscall: "getaddrinfo",
      hostname,
    });

  for (const api of [dns, dns.promises] as unknown as { lookup: Lookup }[]) {
    api.lookup = new Proxy(api.lookup, {
      apply(lookup, _, [host, ...rest]: Parameters<Lookup>): unknown {
        if (isLocal(host) || otherNames !== "fail") return lookup(serviceOf(host) ? LOOPBACK : host, ...rest);
        const callback = rest.at(-1);
        return typeof callback === "function"
          ? process.nextTick(callback, notFound(host))
          : Promise.reject(notFound(host));
      },
    });
  }
  syncBuiltinESMExports();

  // eslint-disable-next-line @typescript-eslint/unbound-method -- the proxy passes `this` on
  net.Socket.prototype.connect = new Proxy(net.Socket.prototype.connect, {
    apply(connect, socket, args: unknown[]): unknown {
      // `net.connect` hands over its arguments as one array.
      const options = (Array.isArray(args[0]) ? args[0][0] : args[0]) as { host?: string; port?: number | string };
      const ports = options.host ? serviceOf(options.host) : undefined;
      if (ports) options.port = ports[Number(options.port)] ?? CLOSED_PORT;
      return Reflect.apply(connect, socket, args);
    },
  });
}
