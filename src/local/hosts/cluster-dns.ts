import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";

/** For each Service, as `name.namespace`, the loopback port behind each of its ports. */
export type ServicePorts = Readonly<Record<string, Readonly<Record<number, number>>>>;

type LookupCallback = (error: Error | null, address?: string | dns.LookupAddress[], family?: number) => void;

const LOOPBACK = { address: "127.0.0.1", family: 4 };

/** No listener can have this port, so connecting to it is refused. */
const CLOSED_PORT = 0;

/** Makes this process resolve names as a pod in `namespace` would. It knows only Services, and asks no DNS server. */
export function useClusterDns(namespace: string, services: ServicePorts): void {
  const serviceOf = (host: string): ServicePorts[string] | undefined =>
    services[host.replace(/\.svc(\.cluster\.local\.?)?$/, "")] ?? services[`${host}.${namespace}`];

  const resolve = (hostname: string, options?: { all?: boolean }): Promise<dns.LookupAddress | dns.LookupAddress[]> => {
    if (serviceOf(hostname) || ["localhost", LOOPBACK.address].includes(hostname)) {
      return Promise.resolve(options?.all ? [LOOPBACK] : LOOPBACK);
    }
    const details = { code: "ENOTFOUND", syscall: "getaddrinfo", hostname };
    return Promise.reject(Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), details));
  };
  const lookup = (hostname: string, ...rest: unknown[]): void => {
    const callback = rest.pop() as LookupCallback;
    resolve(hostname, rest[0] as { all?: boolean }).then(
      (found) => (Array.isArray(found) ? callback(null, found) : callback(null, found.address, found.family)),
      callback,
    );
  };
  Object.assign(dns, { lookup });
  Object.assign(dns.promises, { lookup: resolve });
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
