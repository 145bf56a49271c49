/** Chooses a proxy from the environment by Go's rules, so that the tools go the way that Terraform and kubectl go. */
import { BlockList, isIP } from "node:net";

const LOOPBACK = ["127.0.0.0/8", "::1"];

/** The URL of the proxy for `server`; undefined for a direct connection. */
export function proxyFromEnvironment(server: string, environment: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string => environment[name] || environment[name.toLowerCase()] || "";
  const url = new URL(server);
  const isSecure = url.protocol === "https:";
  const proxy = variable(isSecure ? "HTTPS_PROXY" : "HTTP_PROXY");
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (!proxy || host === "localhost") return undefined;

  const port = url.port || (isSecure ? "443" : "80");
  const exemptions = [...LOOPBACK, ...variable("NO_PROXY").toLowerCase().split(",")];
  if (exemptions.some((entry) => covers(entry.trim(), host, port))) return undefined;
  const proxyUrl = proxy.includes("://") ? proxy : `http://${proxy}`;
  // Go too connects directly when it cannot parse the value.
  return URL.canParse(proxyUrl) ? proxyUrl : undefined;
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isWithin(host, network, Number(bits));

  const withPort = /^\[(.+)\]:(\d*)$/.exec(entry) ?? /^([^:]*):(\d*)$/.exec(entry);
  const [, name = entry, onlyPort] = withPort ?? [];
  if (!name || (onlyPort && onlyPort !== port)) return false;
  if (isIP(name) || isIP(host)) return isWithin(host, name);
  const suffix = name.replace(/^\*\./, ".");
  return suffix.startsWith(".") ? host.endsWith(suffix) : host === suffix || host.endsWith(`.${suffix}`);
}

function isWithin(address: string, network: string, bits?: number): boolean {
  const familyOf = (text: string): "ipv4" | "ipv6" => (isIP(text) === 4 ? "ipv4" : "ipv6");
  const width = isIP(network) === 4 ? 32 : 128;
  if (!isIP(address) || !isIP(network) || (bits ?? 0) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? width, familyOf(network));
  return range.check(address, familyOf(address));
}
