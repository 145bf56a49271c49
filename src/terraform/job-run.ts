/** The Terraform resources that run a Job once and keep its result. See doc/architecture.md for each piece. */
import fs from "node:fs";
import { Construct } from "constructs";
import { LABELS } from "../fission/labels";
import { INTERNAL_ROUTER_PORT, ROUTER_LABELS } from "../fission/services";
import { AUTH_SECRET } from "../fission/signing";
import { type DriverSettings, STARTUP_SECONDS } from "../job/settings";
import { packageFile } from "../package-file";
import { Block, type Body, DataBlock, verbatim } from "./block";
import { concat, digest, type Expression, hcl, type Text, unmarked } from "./expression";
import type { ITerraformDependable } from "./framework";
import type { Target } from "./target";
import { kubeletText } from "./variables";

/** Time for the node to pull the driver's image. */
const SCHEDULING_SECONDS = 300;
const NOBODY = "65534";

export interface JobRunOptions {
  readonly target: Target;
  /** The name of every object here. */
  readonly name: string;
  readonly namespace: string;
  /** The Job's name and namespace, as its user knows them. */
  readonly job: { readonly name: string; readonly namespace: string };
  /** No pod runs, and the result is empty. */
  readonly isSkipped: boolean;
  readonly image: string;
  readonly imagePullSecret?: string;
  /** The Secret with Fission's signing master, if calls are signed. */
  readonly authSecret?: string;
  /** The Secret with a user name and password for the router, if it asks for them. */
  readonly loginSecret?: string;
  /** The router's namespace, if a NetworkPolicy must let the driver in. */
  readonly policyNamespace?: string;
  /** The longest that the function may take to start and answer. */
  readonly callSeconds: Expression;
  /** What runs the Job again when it changes. */
  readonly rerunOn: unknown;
  readonly code: unknown;
  readonly rerunOnCodeChange: boolean;
  readonly settings: () => Omit<{ [K in keyof DriverSettings]: Text }, OwnSetting>;
  /** Where the function's log is, for a failure's message. */
  readonly logAdvice: () => Text;
  readonly namespaceDependencies: () => readonly ITerraformDependable[];
  readonly dependsOn: () => readonly ITerraformDependable[];
}

type Key = "RUN_KEY" | "CODE_KEY" | "ATTEMPT";
type OwnSetting = Key | "RECORD" | "RERUN_ON_CODE_CHANGE" | "CALL_SECONDS";

export class JobRun extends Construct {
  /** Done once the run has succeeded. Its `output` is the response. */
  readonly outcome: Block;
  readonly job: Block;
  private readonly labels: Record<string, string>;

  constructor(
    scope: Construct,
    id: string,
    private readonly options: JobRunOptions,
  ) {
    super(scope, id);
    this.labels = { [LABELS.job]: options.job.name, [LABELS.jobNamespace]: options.job.namespace };
    const record = this.addObject("Record", "kubernetes_secret_v1", {}, { ignore_changes: ["data"] });
    const access = [...this.addAccess(), ...this.addNetworkPolicy()];

    // It depends on nothing, so it is read at plan time.
    const before = this.readRecord("Before", []);
    const [RUN_KEY, CODE_KEY] = [digest(options.rerunOn, 16), digest(options.code, 16)];
    const failures = hcl`try(${before.at(".data.failures")}, "0")`;
    const ATTEMPT = digest(
      [RUN_KEY, options.rerunOnCodeChange && CODE_KEY, failures, record.at(".metadata[0].uid")],
      8,
    );
    this.job = new Block(this, "Job", "kubernetes_job_v1", () => this.jobBody({ RUN_KEY, CODE_KEY, ATTEMPT }, access));

    const after = this.readRecord("After", [this.job]);
    const field = (key: string, fallback: string): Expression =>
      unmarked(hcl`try(${after.at(".data")}[${key}], ${fallback})`);
    const skipped = (): Body => ({ arguments: { input: "" }, dependsOn: options.dependsOn() });
    const finished = (): Body => ({
      arguments: { input: field("result", "") },
      lifecycle: {
        precondition: [
          {
            condition: hcl`contains(["succeeded", "skipped"], ${field("outcome", "")})`,
            error_message: concat(
              `${scope.node.path}: the Job failed. The next deploy tries again.\n`,
              verbatim(
                concat(field("error", "Its driver stopped before the function answered."), "\n\n", options.logAdvice()),
              ),
            ),
          },
        ],
      },
    });
    this.outcome = new Block(this, "Outcome", "terraform_data", options.isSkipped ? skipped : finished);
  }

  private addObject(id: string, type: string, settings: Body["arguments"], lifecycle?: Body["lifecycle"]): Block {
    const { target, name, namespace, namespaceDependencies } = this.options;
    return new Block(this, id, type, () => ({
      provider: target.providerAddress,
      dependsOn: namespaceDependencies(),
      arguments: { metadata: { name, namespace, labels: this.labels }, ...settings },
      lifecycle,
    }));
  }

  private readRecord(id: string, dependsOn: readonly Block[]): DataBlock {
    const { target, name, namespace } = this.options;
    return new DataBlock(this, id, "kubernetes_secret_v1", () => ({
      provider: target.providerAddress,
      dependsOn,
      arguments: { metadata: { name, namespace } },
    }));
  }

  /** The driver may read and write its own record, and nothing else. */
  private addAccess(): Block[] {
    const { name, namespace } = this.options;
    const rule = { api_groups: [""], resources: ["secrets"], resource_names: [name], verbs: ["get", "patch"] };
    const role = this.addObject("Role", "kubernetes_role_v1", { rule });
    return [
      // OpenShift adds pull secrets to every account.
      this.addObject(
        "Account",
        "kubernetes_service_account_v1",
        {},
        { ignore_changes: ["image_pull_secret", "secret"] },
      ),
      this.addObject("Binding", "kubernetes_role_binding_v1", {
        role_ref: { api_group: "rbac.authorization.k8s.io", kind: "Role", name: role.at(".metadata[0].name") },
        subject: { kind: "ServiceAccount", name, namespace },
      }),
    ];
  }

  private addNetworkPolicy(): Block[] {
    const { name, namespace, policyNamespace } = this.options;
    if (policyNamespace === undefined) return [];
    const from = {
      namespace_selector: { match_labels: { "kubernetes.io/metadata.name": namespace } },
      pod_selector: { match_labels: this.labels },
    };
    const policy = this.addObject("Policy", "kubernetes_network_policy_v1", {
      metadata: { name: concat(name, "-", digest(namespace, 8)), namespace: policyNamespace, labels: this.labels },
      spec: {
        pod_selector: { match_labels: ROUTER_LABELS },
        policy_types: ["Ingress"],
        ingress: { from, ports: { port: String(INTERNAL_ROUTER_PORT), protocol: "TCP" } },
      },
    });
    return [policy];
  }

  private jobBody(keys: Record<Key, Text>, access: readonly Block[]): Body {
    const { target, name, namespace, imagePullSecret, callSeconds, dependsOn } = this.options;
    const deadline = hcl`${callSeconds} + ${STARTUP_SECONDS + SCHEDULING_SECONDS}`;
    const pod = {
      restart_policy: "Never",
      service_account_name: name,
      image_pull_secrets: imagePullSecret === undefined ? undefined : { name: imagePullSecret },
      security_context: {
        run_as_non_root: true,
        run_as_user: NOBODY,
        run_as_group: NOBODY,
        seccomp_profile: { type: "RuntimeDefault" },
      },
      container: this.container({
        ...keys,
        RECORD: name,
        RERUN_ON_CODE_CHANGE: String(this.options.rerunOnCodeChange),
        CALL_SECONDS: concat(callSeconds),
      }),
    };
    return {
      provider: target.providerAddress,
      dependsOn: [...access, ...dependsOn()],
      arguments: {
        count: this.options.isSkipped ? 0 : undefined,
        // Another attempt is another Job, and a generated name cannot collide with the last one.
        metadata: { generate_name: concat(name, "-", keys.ATTEMPT, "-"), namespace, labels: this.labels },
        spec: {
          backoff_limit: 0,
          active_deadline_seconds: deadline,
          template: { metadata: { labels: this.labels }, spec: pod },
        },
        wait_for_completion: true,
        timeouts: { create: concat(hcl`${deadline} + 60`, "s") },
      },
      // A finished Job stays as it is, whatever else changes: a new driver or image is no reason to run again.
      lifecycle: { ignore_changes: ["spec"] },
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
