/** Sends an archive that is too large for a literal to Fission's storage service, during the apply. */
import { Construct } from "constructs";
import { API_VERSION } from "../../fission/kinds";
import { LABELS, STAMP_ANNOTATION } from "../../fission/labels";
import type { ArchiveSpec } from "../../fission/specs";
import { DataBlock } from "../block";
import { concat, type Dynamic, hcl, raw, type Text } from "../expression";
import type { ITerraformDependable } from "../framework";
import { MOVED_FROM_PATH } from "../migrations/addresses";
import { addStackFile, ASSETS } from "../stack-files";
import { addStep, stampOf, type Step } from "../steps/provisioner";
import type { Target } from "../target";

export interface UploadOptions {
  readonly target: Target;
  readonly fissionNamespace: string;
  readonly namespace: string;
  /** The Package's `LABELS.package`. */
  readonly packageLabel: string;
  /** Asked at synth. */
  readonly archiveHash: () => string;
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
  /** What the Package must carry to be found again, with `labels`. */
  readonly annotations: Record<string, Text>;

  constructor(
    scope: Construct,
    id: string,
    private readonly options: UploadOptions,
  ) {
    super(scope, id);
    const { target, namespace, field } = options;
    const asset = (): string => `${ASSETS}/${this.hash}.zip`;

    const existing = new DataBlock(this, "Existing", "kubernetes_resources", () => ({
      provider: target.providerAddress,
      arguments: {
        api_version: API_VERSION,
        kind: "Package",
        namespace,
        label_selector: `${LABELS.package}=${options.packageLabel},${LABELS.archive}=${this.labels[LABELS.archive]}`,
      },
    }));
    const stored = existing.at(`.objects[0].spec.${field}`);
    const receiptOf = (id: Text): Text => concat("uploads/", id, ".json");

    const describe = (): Step<"upload"> => ({
      dependsOn: options.dependsOn(),
      trigger: [this.hash, stampOf(existing.at(".objects[0].metadata"))],
      input: {
        file: asset(),
        receipt: receiptOf(raw("self.id")),
        fissionNamespace: options.fissionNamespace,
        namespace,
        isStored: hcl`can(${stored}.url)`,
      },
      whenUnable: "fail",
    });
    const upload = addStep(this, "Resource", { name: "upload", target, describe, ...MOVED_FROM_PATH });
    const receipt = hcl`jsondecode(file(${receiptOf(upload.at(".id"))}))`;
    this.annotations = { [STAMP_ANNOTATION]: upload.at(".triggers_replace[1]") };
    this.archive = () => ({
      type: "url",
      url: hcl`try(${stored}.url, ${receipt}.url)`,
      checksum: { type: "sha256", sum: hcl`try(${stored}.checksum.sum, ${receipt}.sum)` },
    });
    addStackFile(this, "Archive", asset, options.writeArchive);
  }

  get labels(): Record<string, string> {
    return { [LABELS.archive]: `${this.options.field}-${this.hash}` };
  }

  private get hash(): string {
    return this.options.archiveHash().slice(0, 32);
  }
}
