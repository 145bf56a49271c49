/** What Terraform prints with `-json`. */
import type { TerraformConfig } from "../contracts/terraform-config";

interface Diagnostic {
  readonly severity: string;
  readonly summary: string;
  readonly detail: string;
  readonly address?: string;
  /** Its `context` is where in the configuration, as in `resource.type.name.argument`. */
  readonly snippet?: { readonly context?: string | null };
}

export interface Message {
  readonly type?: string;
  readonly "@message": string;
  readonly hook?: {
    readonly action?: string;
    readonly resource?: { readonly addr: string };
    /** A line that a provisioner has printed. */
    readonly output?: string;
  };
  /** Of a plan. */
  readonly change?: { readonly action: string; readonly resource: { readonly addr: string } };
  readonly diagnostic?: Diagnostic;
}

/** A line that is no JSON, as after a crash, counts as an error. */
export function parseMessage(line: string): Message {
  if (/^\{".*\}$/.test(line)) return JSON.parse(line) as Message;
  return { "@message": line, diagnostic: { severity: "error", summary: line, detail: "" } };
}

/** The construct that Terraform complains of, and its address. */
function subjectOf({ address, snippet }: Diagnostic, config: TerraformConfig): string | undefined {
  const [, kind = "resource", type = "", name = ""] =
    /^(?:(data|resource)\.)?([\w-]+)\.([\w-]+)/.exec(address ?? snippet?.context ?? "") ?? [];
  const comment = config[kind as "data" | "resource"]?.[type]?.[name]?.["//"] as
    { metadata?: { path?: string } } | undefined;
  return comment?.metadata?.path ? `${comment.metadata.path} (${address ?? `${type}.${name}`})` : address;
}

/** The lines that say what went wrong, if the message is an error. */
export function problemIn({ diagnostic }: Message, config: TerraformConfig): string[] {
  if (diagnostic?.severity !== "error") return [];
  const heading = [subjectOf(diagnostic, config), diagnostic.summary].filter(Boolean).join(": ");
  return [heading, diagnostic.detail].filter(Boolean);
}
