import type { BlockJson, TerraformConfig } from "../../contracts/terraform-config";
import { resolve, toJson } from "../expression";
import type { TerraformStack } from "../framework";

/** Adds blocks to a configuration whose tokens are resolved already. Their bodies may hold tokens and expressions. */
export class Additions {
  /** The addresses of all that was added. */
  readonly addresses: string[] = [];

  constructor(
    private readonly stack: TerraformStack,
    readonly config: TerraformConfig,
  ) {}

  resolve<T>(value: T): T {
    return resolve(this.stack, toJson(value)) as T;
  }

  /** Each of these returns the address. */
  resource(type: string, name: string, body: object): string {
    ((this.config.resource ??= {})[type] ??= {})[name] = this.resolve({ ...body });
    return this.note(`${type}.${name}`);
  }

  data(type: string, name: string, body: object): string {
    ((this.config.data ??= {})[type] ??= {})[name] = this.resolve({ ...body });
    return this.note(`data.${type}.${name}`);
  }

  local(name: string, value: unknown): string {
    return this.resolvedLocal(name, this.resolve(value));
  }

  resolvedLocal(name: string, value: unknown): string {
    (this.config.locals ??= {})[name] = value;
    return this.note(`local.${name}`);
  }

  /** A resource that was added. */
  blockAt(address: string): BlockJson {
    const [type = "", name = ""] = address.split(".");
    return this.config.resource![type]![name]!;
  }

  import(entry: object): void {
    (this.config.import ??= []).push(this.resolve({ ...entry }));
  }

  private note(address: string): string {
    this.addresses.push(address);
    return address;
  }
}
