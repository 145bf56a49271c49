/** Kubernetes rewrites a quantity in its shortest form, and Terraform reports any other as a change. */

const CPU_LIMIT_CORES = 999;

export function memoryQuantity(mib: number): string {
  if (mib % 1024 ** 2 === 0) return `${mib / 1024 ** 2}Ti`;
  return mib % 1024 === 0 ? `${mib / 1024}Gi` : `${mib}Mi`;
}

/** The MiB in a quantity such as `"256Mi"`; undefined unless that is a whole number in such a unit. */
export function mebibytes(memory: string): number | undefined {
  const [, amount, unit = ""] = /^(\d*\.?\d+)([MGT])i$/.exec(memory) ?? [];
  const exact = Number(amount) * 1024 ** "MGT".indexOf(unit);
  return Number.isInteger(exact) && exact > 0 ? exact : undefined;
}

/** Thousandths of a core in `0.25`, `"0.25"` or `"250m"`; undefined unless that is a whole number in range. */
export function millicores(cpu: number | string): number | undefined {
  const [, amount, milli] = /^(\d*\.?\d+)(m?)$/.exec(String(cpu)) ?? [];
  const exact = Number(`${amount}e${milli ? 0 : 3}`);
  return Number.isInteger(exact) && exact > 0 && exact <= CPU_LIMIT_CORES * 1000 ? exact : undefined;
}

export function cpuQuantity(thousandths: number): string {
  return thousandths % 1000 === 0 ? String(thousandths / 1000) : `${thousandths}m`;
}

const EXPONENTS: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** The number that a quantity such as `1500m`, `2Ki` or `1e3` stands for. NaN if it is none. */
export function quantityValue(quantity: unknown): number {
  const [, digits, prefix, binary] = /^(.+?)([numkKMGTPE])(i)?$/.exec(String(quantity)) ?? [];
  if (!prefix) return Number(quantity);
  return binary ? Number(digits) * 1024 ** ("KMGTPE".indexOf(prefix) + 1) : Number(`${digits}e${EXPONENTS[prefix]}`);
}
