import { expect, test } from "vitest";
import { peersIn } from "../../src/cluster/sockets";
import { Release } from "../../src/fission/releases";
import { keepsConnections } from "../../src/shipping/serving/kept-connections";
import { readyPod } from "./mock-cluster";

const [MAPPED, ZEROS] = ["0000000000000000FFFF0000", "0".repeat(24)];

test("a pod's callers are the others that have a connection open to its port", () => {
  const tables = `  sl  local_address rem_address   st tx_queue
   0: 00000000:22B8 00000000:0000 0A 00000000:00000000
   1: 0900F40A:22B8 0200F40A:9C40 01 00000000:00000000
   2: 0900F40A:22B8 0300F40A:9C41 06 00000000:00000000
   3: 0900F40A:9C42 0400F40A:22B8 01 00000000:00000000
   4: 0100007F:22B8 0100007F:9C43 01 00000000:00000000
  sl  local_address                         remote_address                        st tx_queue
   0: ${MAPPED}0900F40A:22B8 ${MAPPED}0500F40A:9C44 01 00000000:00000000
   1: ${MAPPED}0100007F:22B8 ${MAPPED}0100007F:9C45 01 00000000:00000000
   2: ${ZEROS}01000000:22B8 ${ZEROS}01000000:9C46 01 00000000:00000000
1000: 000000FD000000000000000009000000:22B8 000000FD000000000000000006000000:9C47 01 00000000:00000000
`;
  expect(peersIn(tables, 8888)).toEqual(["10.244.0.2", "10.244.0.5", "fd00::6"]);
});

test.each([
  ["v1.26.0", "false", true],
  ["latest", "false", true],
  ["v1.26.0", "true", false],
  // It leaves connections open, and never uses one again.
  ["v1.25.0", "false", false],
])("a router at %s with disableKeepAlive %s keeps connections: %s", (tag, value, keeps) => {
  const env = [{ name: "ROUTER_ROUND_TRIP_DISABLE_KEEP_ALIVE", value }];
  const router = readyPod("router", { image: `fission-bundle:${tag}`, env, ports: [{ containerPort: 8889 }] });
  expect(keepsConnections(router, Release.parse(tag))).toBe(keeps);
});
