/** Who is connected to a pod, as its own kernel tables say. */
import { once } from "node:events";
import { SocketAddress } from "node:net";
import { messageOf } from "../base/user-error";
import type { Cluster } from "./api/client";
import { ClusterError } from "./api/errors";
import type { Pod } from "./api/objects";
import { openChannels } from "./api/port-forward";

export const SOCKET_TABLES = ["/proc/net/tcp", "/proc/net/tcp6"] as const;

const ESTABLISHED = "01";
const STDOUT_CHANNEL = 1;
const STATUS_CHANNEL = 3;

/** Linux prints an address as little-endian words. */
function addressOf(hex: string): string {
  const bytes = Buffer.from(hex, "hex").swap32();
  if (bytes.length === 4) return bytes.join(".");
  const address = bytes.toString("hex").match(/.{4}/g)!.join(":");
  return new SocketAddress({ address, family: "ipv6" }).address.replace(/^::ffff:(?=\d+\.)/, "");
}

/** The addresses that have a connection open to `port`, but for the pod's own, such as its fetcher's. */
export function peersIn(tables: string, port: number): string[] {
  const rows = tables.matchAll(/^ *\d+: [\dA-F]+:([\dA-F]{4}) ([\dA-F]{8}|[\dA-F]{32}):[\dA-F]{4} ([\dA-F]{2})/gm);
  const open = [...rows].filter(([, local, , state]) => parseInt(local!, 16) === port && state === ESTABLISHED);
  const peers = new Set(open.map(([, , remote]) => addressOf(remote!)));
  return [...peers].filter((peer) => peer !== "::1" && !peer.startsWith("127."));
}

/** Runs `cat` in the container. A `ClusterError` says why that was not possible. */
export async function readPeers(cluster: Cluster, pod: Pod, container: string, port: number): Promise<string[]> {
  const query = new URLSearchParams({ container, stdout: "true" });
  for (const word of ["cat", ...SOCKET_TABLES]) query.append("command", word);
  const socket = await openChannels(cluster, pod, "exec", query.toString());
  let [tables, status] = ["", ""];
  socket.on("message", (message: Buffer) => {
    if (message[0] === STDOUT_CHANNEL) tables += message.subarray(1).toString();
    if (message[0] === STATUS_CHANNEL) status += message.subarray(1).toString();
  });
  socket.resume();
  const failure = await once(socket, "close", { signal: AbortSignal.timeout(cluster.server.timeoutMs) }).then(
    () => "Its image may have no cat.",
    (error: unknown) => messageOf(error),
  );
  socket.terminate();
  // The status need not be a success: a kernel without IPv6 lacks the second table.
  if (status && tables.includes("local_address")) return peersIn(tables, port);
  throw new ClusterError("refused", `Cannot read the connections of pod "${pod.metadata.name}". ${failure}`);
}
