/** Sends an archive that is too large for a literal to Fission's storage service, during the apply. */
import fs from "node:fs";
import path from "node:path";
import { Construct } from "constructs";
import { API_VERSION } from "../fission/kinds";
import { LABELS, STAMP_ANNOTATION } from "../fission/labels";
import type { ArchiveSpec } from "../fission/specs";
import { Block, DataBlock } from "./block";
import { concat, type Dynamic, hcl, raw, type Text } from "./expression";
import type { ISynthesisSession, ITerraformDependable } from "./framework";
import { provisioner, stampOf } from "./provisioner";
import type { Target } from "./target";

/** The hook by which CDKTF lets a construct write files beside `cdk.tf.json`. It does not export its helper. */
const CUSTOM_SYNTHESIS = Symbol.for("cdktf/customSynthesis");

export interface UploadOptions {
  readonly target: Target;
  readonly fissionNamespace: string;
  readonly namespace: string;
  /** The Package's `LABELS.package`. */
  readonly packageLabel: string;
  readonly archiveHash: string;
  readonly field: "source" | "deployment";
  readonly writeArchive: (file: string) => void;
  readonly dependsOn: () => readonly ITerraformDependable[];
}

/**
 * The storage service prunes an archive that no Package names, so a URL is only good while its Package exists.
 * Each plan therefore looks for a Package with these bytes, and uploads when there is none.
 */
export class Upload extends Construct {
  readonly archive: () => Dynamic<ArchiveSpec>;
  /** What the Package must carry to be found again. */
  readonly labels: Record<string, string>;
  readonly annotations: Record<string, Text>;

  constructor(scope: Construct, id: string, options: UploadOptions) {
    super(scope, id);
    const { target, namespace, field } = options;
    const hash = options.archiveHash.slice(0, 32);
    const asset = `assets/fission/${hash}.zip`;
    const label = `${field}-${hash}`;
    this.labels = { [LABELS.archive]: label };

    const existing = new DataBlock(this, "Existing", "kubernetes_resources", () => ({
      provider: target.providerAddress,
      arguments: {
        api_version: API_VERSION,
        kind: "Package",
        namespace,
        label_selector: `${LABELS.package}=${options.packageLabel},${LABELS.archive}=${label}`,
      },
    }));
    const stored = existing.at(`.objects[0].spec.${field}`);
    const receiptOf = (id: Text): Text => concat("uploads/", id, ".json");

    const upload = new Block(this, "Resource", "terraform_data", () => ({
      dependsOn: options.dependsOn(),
      arguments: {
        triggers_replace: [hash, stampOf(existing.at(".objects[0].metadata"))],
        provisioner: provisioner(target, "upload", {
          file: asset,
          receipt: receiptOf(raw("self.id")),
          fissionNamespace: options.fissionNamespace,
          namespace,
          isStored: hcl`can(${stored}.url)`,
        }),
      },
    }));
    const receipt = hcl`jsondecode(file(${receiptOf(upload.at(".id"))}))`;
    this.annotations = { [STAMP_ANNOTATION]: upload.at(".triggers_replace[1]") };
    this.archive = () => ({
      type: "url",
      url: hcl`try(${stored}.url, ${receipt}.url)`,
      checksum: { type: "sha256", sum: hcl`try(${stored}.checksum.sum, ${receipt}.sum)` },
    });

    const onSynthesize = ({ outdir, manifest }: ISynthesisSession): void => {
      const file = path.join(outdir, manifest.forStack(target.stack).workingDirectory, asset);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      options.writeArchive(file);
    };
    Object.defineProperty(this, CUSTOM_SYNTHESIS, { value: { onSynthesize } });
  }
}
