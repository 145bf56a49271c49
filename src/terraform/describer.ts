/** Collects a stack's description from its constructs, and writes it at synth. */
import fs from "node:fs";
import {
  DESCRIPTION_FILE,
  DESCRIPTION_FORMAT,
  type StackContents,
  type StackDescription,
  UNKNOWN,
} from "../contracts/stack-description";
import { isDynamic, isToken } from "./expression";
import type { TerraformStack } from "./framework";
import type { KubernetesObject } from "./objects/applier";
import { addStackFile } from "./stack-files";
import { editConfig } from "./writing";

type Section = keyof StackContents;
type Entry<S extends Section> = StackContents[S][number];

const describers = new WeakMap<TerraformStack, StackDescriber>();

/** `value`, unless only Terraform will know it. */
export function known<T>(value: T): T | undefined {
  return isDynamic(value) ? undefined : value;
}

/** With `UNKNOWN` for each token. */
export function withoutTokens(value: unknown): unknown {
  if (isToken(value)) return UNKNOWN;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutTokens);
  if (Object.keys(value).some(isToken)) return UNKNOWN;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutTokens(item)]));
}

/** What can change in an object that keeps its name. */
export function contentOf({ metadata: { labels, annotations }, spec }: KubernetesObject): object {
  return withoutTokens({ metadata: { labels, annotations }, spec }) as object;
}

export class StackDescriber {
  static of(stack: TerraformStack): StackDescriber {
    if (!describers.has(stack)) describers.set(stack, new StackDescriber(stack));
    return describers.get(stack)!;
  }

  private readonly sources: { section: Section; describe: () => unknown }[] = [];

  private constructor(private readonly stack: TerraformStack) {
    let file: string | undefined;
    addStackFile(stack, "fission-description", DESCRIPTION_FILE, (path) => (file = path));
    // CDKTF asks for files before the configuration, and some steps are known only from that.
    editConfig(stack, () => {
      if (file) fs.writeFileSync(file, `${JSON.stringify(this.description(), null, 2)}\n`);
      file = undefined;
    });
  }

  /** `describe` is asked at synth, and gives any number of entries. */
  add<S extends Section>(section: S, describe: () => Entry<S> | readonly Entry<S>[] | undefined): void {
    this.sources.push({ section, describe });
  }

  addNamespace(name: () => string, isCreated: boolean): void {
    this.add("namespaces", () => (isDynamic(name()) ? undefined : { name: name(), isCreated }));
  }

  private description(): StackDescription {
    const objects = this.entries("objects");
    const mentioned = this.entries("namespaces");
    const names = new Set([
      ...mentioned.map(({ name }) => name),
      ...objects.flatMap(({ namespace }) => namespace ?? []),
    ]);
    return {
      format: DESCRIPTION_FORMAT,
      stack: this.stack.node.id,
      objects,
      steps: this.entries("steps"),
      bookkeeping: this.entries("bookkeeping"),
      owners: this.entries("owners"),
      namespaces: [...names].map((name) => ({
        name,
        isCreated: mentioned.some((each) => each.name === name && each.isCreated),
      })),
      routes: this.entries("routes"),
      handlers: this.entries("handlers"),
      packages: this.entries("packages"),
      installations: this.entries("installations"),
      warnings: this.entries("warnings"),
    };
  }

  private entries<S extends Section>(section: S): Entry<S>[] {
    const sources = this.sources.filter((source) => source.section === section);
    return sources.flatMap(({ describe }) => describe() ?? []) as Entry<S>[];
  }
}
