/** `Auth.apiKey`. The kubelet keeps each Secret's folder current, and empties it if the Secret is deleted. */
import { createHash, timingSafeEqual } from "node:crypto";
import fs from "node:fs";
import type { KeyRule } from "../../contracts/front-door";
import { Refusal } from "./refusal";

const REREAD_MS = 1000;

interface Key {
  readonly name: string;
  readonly hash: Buffer;
}

/** Hashes have one length, which a comparison in constant time needs. */
const hashOf = (bytes: Buffer): Buffer => createHash("sha256").update(bytes).digest();

function readKeys(folder: string): Key[] {
  // The kubelet's own entries start with two dots, which no key of a Secret may.
  const names = fs.readdirSync(folder).filter((name) => !name.startsWith(".."));
  return names.flatMap((name) => {
    // A file from an editor has a line's end, and maybe a BOM. No header can.
    const value = fs.existsSync(`${folder}/${name}`) && fs.readFileSync(`${folder}/${name}`, "utf8").trim();
    return value ? { name, hash: hashOf(Buffer.from(value)) } : [];
  });
}

export class Keys {
  private readonly read = new Map<string, { at: number; keys: readonly Key[] }>();

  of({ folder }: KeyRule): readonly Key[] {
    const at = performance.now();
    if (at - (this.read.get(folder)?.at ?? -Infinity) > REREAD_MS)
      this.read.set(folder, { at, keys: readKeys(folder) });
    return this.read.get(folder)!.keys;
  }

  claimsOf(given: string | undefined, rule: KeyRule): { sub: string } {
    const hash = hashOf(Buffer.from(given ?? "", "latin1"));
    const [key] = this.of(rule).filter((each) => timingSafeEqual(each.hash, hash));
    if (key) return { sub: key.name };
    const message = given ? "The key is not known." : `This route needs a key in ${rule.header}.`;
    throw new Refusal(401, message, { "www-authenticate": `ApiKey header="${rule.header}"` });
  }
}
