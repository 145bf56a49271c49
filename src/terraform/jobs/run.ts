/** The Terraform resources that run a Job once and keep its result. See doc/architecture.md for each piece. */
import fs from "node:fs";
import { Construct } from "constructs";
import { packageFile } from "../../base/package-file";
import type { JobLogInput } from "../../contracts/step-inputs";
import { AUTH_SECRET } from "../../fission/components/signing";
import { LABELS } from "../../fission/labels";
import { type DriverSettings, STARTUP_SECONDS } from "../../job/settings";
import { Block, type Body, verbatim } from "../block";
import { StackDescriber } from "../describer";
import { concat, digest, type DynamicFields, type Expression, hcl, type Text, unmarked } from "../expression";
import type { ITerraformDependable } from "../framework";
import { MOVED_FROM_PATH } from "../migrations/addresses";
import { withBorrowedCode } from "../migrations/job-records";
import { declareStep, provisioner } from "../steps/provisioner";
import { kubeletText } from "../variables";
import { JobObjects, type JobObjectsOptions } from "./objects";
import { revertGuard } from "./revert";

/** Time for the node to pull the driver's image. */
const SCHEDULING_SECONDS = 300;

/** A mesh's sidecar never ends, so the Job would not either. */
const NO_SIDECAR = { "sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled" };

/** Values that change with a function's code. */
export interface CodeKeys {
  /** With what is deployed, but for `borrowed` and the library's own files. */
  readonly deployed: unknown;
  /** With what the user wrote, whatever builds or bundles it. */
  readonly written: unknown;
  /** With the code of other projects that the package takes along. */
  readonly borrowed?: string;
  /** With what state format 2 took of that. */
  readonly formerlyBorrowed?: string;
}

export interface JobRunOptions extends JobObjectsOptions {
  /** The Job's name and namespace, as its user knows them. */
  readonly job: { readonly name: string; readonly namespace: string };
  /** Undefined to let the cluster choose. */
  readonly userId?: number;
  readonly nodeSelector?: Readonly<Record<string, string>>;
  /** With Terraform's own keys. */
  readonly tolerations?: readonly object[];
  readonly image: string;
  readonly imagePullSecret?: string;
  /** The Secret with Fission's signing master, if calls are signed. */
  readonly authSecret?: string;
  /** The Secret with a user name and password for the router, if it asks for them. */
  readonly loginSecret?: string;
  /** The longest that the function may take to start and answer. */
  readonly callSeconds: Expression;
  readonly runId: number;
  /** What runs the Job again when it changes. */
  readonly rerunOn: unknown;
  readonly code: CodeKeys;
  readonly rerunOnCodeChange: boolean;
  readonly settings: () => Omit<{ [K in keyof DriverSettings]: Text }, OwnSetting>;
  /** The function that is called. */
  readonly callee: () => DynamicFields<Omit<JobLogInput, "record">>;
  /** Where the function's log is, for a failure's message. */
  readonly logAdvice: () => Text;
  readonly dependsOn: () => readonly ITerraformDependable[];
}

type Key = "RUN_KEY" | "CODE_KEY" | "SOURCE_KEY" | "ATTEMPT";
type OwnSetting = Key | "RUN_ID" | "RECORD" | "RERUN_ON_CODE_CHANGE" | "CALL_SECONDS";

export class JobRun extends Construct {
  /** Done once the run has succeeded. Its `output` is the response. */
  readonly outcome: Block;
  readonly job: Block;
  private readonly labels: Record<string, string>;
  private readonly objects: JobObjects;

  constructor(
    scope: Construct,
    id: string,
    private readonly options: JobRunOptions,
  ) {
    super(scope, id);
    this.labels = { [LABELS.job]: options.job.name, [LABELS.jobNamespace]: options.job.namespace };
    this.objects = new JobObjects(this, options, this.labels);
    StackDescriber.of(options.target.stack).addNamespace(() => options.place().namespace, false);
    const codeKey = this.addCodeKey();
    this.job = new Block(this, "Job", "kubernetes_job_v1", () => this.jobBody(scope.node.path, codeKey), {
      ...MOVED_FROM_PATH,
      role: "run",
    });
    declareStep(this, "job-log", this.job);

    const after = this.objects.readRecord("After", [this.job]);
    const field = (key: string, fallback: string): Expression =>
      unmarked(hcl`try(${after.at(".data")}[${key}], ${fallback})`);
    const cause = concat(
      field("error", "Its driver stopped before the function answered."),
      "\n\n",
      field("thrown", ""),
    );
    const skipped = (): Body => ({ arguments: { input: "" }, dependsOn: options.dependsOn() });
    const finished = (): Body => ({
      arguments: { input: field("result", "") },
      lifecycle: {
        precondition: [
          {
            condition: hcl`contains(["succeeded", "skipped"], ${field("outcome", "")})`,
            error_message: concat(
              `${scope.node.path}: the Job failed. The next deploy tries again.\n`,
              verbatim(concat(hcl`trimspace(${cause})`, "\n\n", options.logAdvice())),
            ),
          },
        ],
      },
    });
    this.outcome = new Block(this, "Outcome", "terraform_data", options.isSkipped ? skipped : finished, {
      ...MOVED_FROM_PATH,
      role: "outcome",
    });
  }

  /** The digest that the deployed code had when the user last changed it. A new builder or bundler leaves it alone. */
  private addCodeKey(): Text {
    const { deployed, written, borrowed, formerlyBorrowed } = this.options.code;
    const firstValue = (id: string, input: Text, until?: Text): Expression => {
      const body = (): Body => ({
        arguments: { input, triggers_replace: until },
        lifecycle: { ignore_changes: ["input"] },
      });
      return new Block(this, id, "terraform_data", body).at(".input");
    };
    const key = firstValue("Code", digest(deployed, 16), digest(written, 16));
    return Object.entries({ Borrowed: formerlyBorrowed, Gathered: borrowed }).reduce<Text>(
      (sum, [id, hash]) => (hash ? withBorrowedCode(sum, hash, firstValue(id, hash)) : sum),
      key,
    );
  }

  private jobBody(path: string, CODE_KEY: Text): Body {
    const { target, place, imagePullSecret, userId, callSeconds, dependsOn, rerunOnCodeChange } = this.options;
    const { runId, code } = this.options;
    const { record, account, access, failures, recorded } = this.objects;
    const { name, namespace } = place();
    const RUN_KEY = digest(this.options.rerunOn, 16);
    const ATTEMPT = digest([RUN_KEY, rerunOnCodeChange && CODE_KEY, failures, record.at(".metadata[0].uid")], 8);
    const SOURCE_KEY = digest([code.written, code.borrowed], 16);
    const keys = { RUN_KEY, CODE_KEY, SOURCE_KEY, ATTEMPT };
    const guard = revertGuard({ path, runId, codeKeys: [CODE_KEY, SOURCE_KEY], recorded });
    const deadline = hcl`${callSeconds} + ${STARTUP_SECONDS + SCHEDULING_SECONDS}`;
    const pod = {
      restart_policy: "Never",
      service_account_name: account.at(".metadata[0].name"),
      image_pull_secrets: imagePullSecret === undefined ? undefined : { name: imagePullSecret },
      node_selector: this.options.nodeSelector,
      toleration: this.options.tolerations,
      security_context: {
        run_as_non_root: true,
        run_as_user: userId,
        run_as_group: userId,
        seccomp_profile: { type: "RuntimeDefault" },
      },
      container: this.container({
        ...keys,
        RUN_ID: concat(runId),
        RECORD: name,
        RERUN_ON_CODE_CHANGE: String(rerunOnCodeChange),
        CALL_SECONDS: concat(callSeconds),
      }),
    };
    return {
      provider: target.providerAddress,
      dependsOn: [...access, ...dependsOn()],
      arguments: {
        count: this.options.isSkipped ? 0 : undefined,
        // Another attempt is another Job, and a generated name cannot collide with the last one.
        metadata: { generate_name: concat(name, "-", ATTEMPT, "-"), namespace, labels: this.labels },
        spec: {
          backoff_limit: 0,
          active_deadline_seconds: deadline,
          template: { metadata: { labels: this.labels, annotations: NO_SIDECAR }, spec: pod },
        },
        wait_for_completion: true,
        timeouts: { create: concat(hcl`${deadline} + 60`, "s") },
        // On the Job itself: after a new step, Terraform would not know the result of a run that is long done.
        provisioner: provisioner(target, "job-log", { ...this.options.callee(), record: { name, namespace } }, "skip"),
      },
      // A finished Job stays as it is, whatever else changes: a new driver or image is no reason to run again.
      lifecycle: { ignore_changes: ["spec"], precondition: rerunOnCodeChange ? [guard] : undefined },
    };
  }

  private container(own: Record<OwnSetting, Text>): object {
    const { image, authSecret, loginSecret, settings } = this.options;
    const fromSecret = (variable: string, name: string | undefined, key: string, optional: boolean): object[] =>
      name === undefined ? [] : [{ name: variable, value_from: { secret_key_ref: { name, key, optional } } }];
    const script = fs.readFileSync(packageFile("dist/job-driver.js"), "utf8");
    return {
      name: "driver",
      image,
      // Sensitive only to keep the script out of the plan.
      command: ["node", "-e", hcl`sensitive(${kubeletText(script)})`],
      env: [
        ...Object.entries({ ...settings(), ...own }).map(([name, value]) => ({ name, value: kubeletText(value) })),
        // Optional, because a cluster can turn signing off.
        ...fromSecret("SIGNING_MASTER", authSecret, AUTH_SECRET.key, true),
        ...fromSecret("ROUTER_USERNAME", loginSecret, "username", false),
        ...fromSecret("ROUTER_PASSWORD", loginSecret, "password", false),
      ],
      resources: { requests: { cpu: "50m", memory: "64Mi" }, limits: { cpu: "500m", memory: "128Mi" } },
      security_context: {
        allow_privilege_escalation: false,
        read_only_root_filesystem: true,
        run_as_non_root: true,
        capabilities: { drop: ["ALL"] },
      },
    };
  }
}
