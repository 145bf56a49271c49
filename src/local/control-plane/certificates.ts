import { generate } from "selfsigned";
import { LOOPBACK } from "../../base/loopback";

/** PEM text. One certificate identifies every loopback server, and the API server as a client of the node. */
export interface Certificates {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

/** Makes a new authority, whose key is not kept. */
export async function makeCertificates(): Promise<Certificates> {
  const common = { keyType: "ec", algorithm: "sha256", notBeforeDate: new Date(Date.now() - 3_600_000) } as const;
  const authority = await generate([{ name: "commonName", value: "cdktf-fission local CA" }], {
    ...common,
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", keyCertSign: true, critical: true },
    ],
  });
  const server = await generate([{ name: "commonName", value: "cdktf-fission local" }], {
    ...common,
    ca: { key: authority.private, cert: authority.cert },
    extensions: [
      { name: "keyUsage", digitalSignature: true, critical: true },
      { name: "extKeyUsage", serverAuth: true, clientAuth: true },
      { name: "subjectAltName", altNames: [{ type: 7, ip: LOOPBACK }] },
    ],
  });
  return { ca: authority.cert, cert: server.cert, key: server.private };
}
