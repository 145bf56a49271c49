/** Fission's CRDs, which its chart does not hold. */
import fs from "node:fs";
import { Construct } from "constructs";
import { TERRAFORM_MANAGER } from "../../contracts/step-inputs";
import { API_GROUP } from "../../fission/kinds";
import { Block, DataBlock } from "../block";
import { concat, Expression, hcl, raw } from "../expression";
import type { ITerraformDependable } from "../framework";
import { declareHttp } from "../own-providers";
import { addStackFile, ASSETS } from "../stack-files";
import type { Target } from "../target";
import { applying } from "./applying";

/** By plural, the text of each one's file. Or else the URL of a folder that has them. */
export type CrdSource = { readonly files: ReadonlyMap<string, string> } | { readonly url: string };

const PLURAL = raw("each.key");

export function crdFileName<Plural extends string | Expression>(plural: Plural): Plural {
  return concat(API_GROUP, "_", plural, ".yaml") as Plural;
}

export class Crds extends Construct {
  readonly resource: Block;
  private readonly forEach: Expression;

  constructor(
    scope: Construct,
    private readonly target: Target,
    { plurals, source }: { plurals: readonly string[]; source: CrdSource },
  ) {
    super(scope, "Crds");
    this.forEach = hcl`toset(${plurals})`;
    const yaml = "url" in source ? this.download(source.url) : this.carry(source.files);
    // A plan would print megabytes of schemas.
    const settings = { for_each: this.forEach, apply_only: true, sensitive_fields: ["spec"] };
    this.resource = new Block(this, "Resource", "kubectl_manifest", applying(target, yaml, settings));
  }

  /**
   * With `isWanted`, a destroy deletes the CRDs before it deletes `release`. Fission has to be there to take its
   * finalizers off their objects.
   */
  addRemoval(release: ITerraformDependable, isWanted: boolean): void {
    const metadata = { name: concat(PLURAL, ".", API_GROUP) };
    const yaml = hcl`yamlencode(${{ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata }})`;
    const settings = { for_each: this.forEach, field_manager: `${TERRAFORM_MANAGER}-removal`, wait: true };
    const body = applying(this.target, yaml, settings, [release]);
    new Block(this, "Removal", "kubectl_manifest", body, { isForgotten: () => !isWanted });
  }

  private carry(files: ReadonlyMap<string, string>): Expression {
    for (const [plural, text] of files)
      addStackFile(this, plural, `${ASSETS}/crds/${crdFileName(plural)}`, (file) => fs.writeFileSync(file, text));
    return hcl`file(${concat(`${ASSETS}/crds/`, crdFileName(PLURAL))})`;
  }

  private download(folder: string): Expression {
    const provider = declareHttp(this.target);
    const url = concat(folder.replace(/\/*$/, "/"), crdFileName(PLURAL));
    const error_message = concat(
      `${this.node.scope!.node.path}: `,
      url,
      " answered ",
      raw("self.status_code"),
      ". Check version and crdsUrl, or set crdsDirectory.",
    );
    const files = new DataBlock(this, "Files", "http", () => ({
      provider,
      arguments: { for_each: this.forEach, url, retry: { attempts: 2 } },
      lifecycle: { postcondition: [{ condition: raw("self.status_code == 200"), error_message }] },
    }));
    return new Expression(() => `${files.address}[each.key].response_body`);
  }
}
