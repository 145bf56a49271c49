import { Construct } from "constructs";
import { internalPath, internalRouterUrl } from "../src/fission/components/services";
import { DEFAULTS } from "../src/fission/defaults";
import type { Spec } from "../src/fission/kinds";
import { LABELS } from "../src/fission/labels";
import { Release } from "../src/fission/releases";
import type { RecordRef } from "../src/job/record";
import { PAYLOAD_LIMIT_BYTES } from "../src/job/settings";
import { membersOf } from "../src/terraform/deploy/assembly";
import {
  concat,
  type DynamicFields,
  hcl,
  isDynamic,
  isToken,
  publicToken,
  type Text,
} from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import { JobRun } from "../src/terraform/jobs/run";
import type { Description } from "../src/terraform/objects/description";
import type { Manifest } from "../src/terraform/objects/manifest";
import { updateAt } from "../src/terraform/patches";
import { strict } from "./checks/check";
import { commonShape, reference } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import type { IFunction } from "./function-base";
import type { HandlerOptions } from "./function-options";
import { checkReference } from "./identity/references";
import { authSecretNameFor } from "./installing/needs";
import type { CommonProps } from "./interfaces/common";
import type { Workload } from "./interfaces/function";
import { OwnedObject } from "./object";
import { releaseOf, requireFeature, settingsOf } from "./scopes/settings";
import { codeWorkload, handlerShape } from "./workloads/code-workload";
import { requestBody } from "./workloads/request-body";
import { idleAtZero, strategySpec } from "./workloads/strategy";

/** A Kubernetes toleration: which taints of a node do not keep a pod away. */
export interface Toleration {
  /**
   * The taint's key.
   * @default - every key, with the operator "Exists"
   */
  readonly key?: string;
  /**
   * "Exists" matches any value.
   * @default "Equal"
   */
  readonly operator?: "Equal" | "Exists";
  /**
   * The taint's value.
   * @default ""
   */
  readonly value?: string;
  /**
   * The taint's effect.
   * @default - every effect
   */
  readonly effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

/** How a Job's driver, the pod that calls the function, fits into the cluster. */
export interface DriverOptions {
  /**
   * An image with Node.js 20 or later.
   * @default "node:22.20.0-alpine3.22"
   */
  readonly driverImage?: string;
  /**
   * The name of the Secret that pulls `driverImage`.
   * @default - none
   */
  readonly driverImagePullSecret?: string;
  /**
   * The user and group that the driver runs as. With false the cluster chooses, as OpenShift must.
   * @default 65534
   */
  readonly driverUserId?: number | false;
  /**
   * The labels of the nodes that may run the driver.
   * @default {}
   */
  readonly driverNodeSelector?: Readonly<Record<string, string>>;
  /**
   * The taints that the driver tolerates.
   * @default []
   */
  readonly driverTolerations?: readonly Toleration[];
  /**
   * Where the driver runs and keeps its record. With dynamic or cluster tenancy only Fission's own namespace has the
   * signing master, so name that one.
   * @default - Fission's namespace for a Job in a `Tenant` on 1.27 or later, else the Job's
   */
  readonly driverNamespace?: string;
  /**
   * Where the driver reaches the router.
   * @default - the Service that `fissionVersion` has in `fissionNamespace`
   */
  readonly internalRouterUrl?: string;
  /**
   * The Secret, in the driver's namespace, with the master that signs internal calls. Needs Fission 1.23.
   * @default - the Installation's `internalAuth.existingSecret`, else "fission-internal-auth"
   */
  readonly internalAuthSecret?: string;
  /**
   * A Secret, in the driver's namespace, with the `username` and `password` of a router that asks for a login.
   * Only for Fission 1.22: later releases do not ask on the internal route.
   * @default - no login
   */
  readonly routerLoginSecret?: string;
  /**
   * Add a NetworkPolicy that lets the driver reach the router. Set it only if Fission's own policies are on:
   * as the only policy it would shut everyone else out. Needs Fission 1.23.
   * @default false
   */
  readonly networkPolicy?: boolean;
}

/** The props of a `Job`: a `function`, or what a Function takes. */
export interface JobProps extends CommonProps, HandlerOptions, DriverOptions {
  /**
   * A function whose code and configuration the Job runs.
   * @default - the Job's own `package`, or `environment` and `code`
   */
  readonly function?: IFunction;
  /**
   * The body of the POST: a string as text, anything else as JSON. It may hold tokens. A change runs the Job again.
   * @default - an empty body
   */
  readonly payload?: unknown;
  /**
   * Raise it to run the Job again. With 0 it does not run.
   * @default 1
   */
  readonly runId?: number;
  /**
   * Whether changed code runs the Job again. A revert to code that ran before stops the deploy, until `runId` is raised.
   * @default true
   */
  readonly rerunOnCodeChange?: boolean;
  /**
   * How long the function may take.
   * @default 300
   */
  readonly timeoutSeconds?: number;
}

const DRIVER_IMAGE = "node:22.20.0-alpine3.22";
const NOBODY = 65_534;
/** Leaves room for the suffixes of the Kubernetes Job and of its pod. */
const JOB_NAME_LIMIT = 42;

const toleration = strict<Toleration>({
  key: is.word.optional(),
  operator: is.oneOf(["Equal", "Exists"]).optional(),
  value: is.word.optional(),
  effect: is.oneOf(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
});
const userId = is.must(
  "false, or a whole number of 1 or more",
  (value) => value === false || is.integer(1).safeParse(value).success,
);
const schema = strict<JobProps>({
  ...commonShape(JOB_NAME_LIMIT),
  ...handlerShape,
  function: reference("Function").optional(),
  payload: is.json.optional(),
  runId: is.integer(0).optional(),
  rerunOnCodeChange: is.flag.optional(),
  timeoutSeconds: is.integer(1).optional(),
  driverImage: is.word.optional(),
  driverImagePullSecret: is.hostName.optional(),
  driverUserId: userId.optional(),
  driverNodeSelector: is.labels.optional(),
  driverTolerations: is.listOf(toleration).optional(),
  driverNamespace: is.dnsLabel().optional(),
  internalRouterUrl: is.httpUrl.optional(),
  internalAuthSecret: is.hostName.optional(),
  routerLoginSecret: is.hostName.optional(),
  networkPolicy: is.flag.optional(),
});

/** Runs a function once during the deploy. If it fails, so does the deploy, and the next one tries again. */
export class Job extends OwnedObject {
  /** The function's response, as a token. It is empty when the run is skipped. */
  readonly result: string;
  /** The Kubernetes Job of the driver. */
  readonly resource: TerraformResource;
  private readonly run: JobRun;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: JobProps,
  ) {
    super(scope, id, { kind: "Function", schema, nameLimit: JOB_NAME_LIMIT, word: "job" }, props);
    const { runId = 1, rerunOnCodeChange = true, timeoutSeconds = 300, driverUserId = NOBODY } = props;
    const { fissionNamespace } = settingsOf(this);
    const isSigned = releaseOf(this).has("internalRouter");
    this.checkDriverOptions(isSigned);
    const place = (): RecordRef => this.driverPlace();
    const workload = props.function ? this.borrowWorkload(props.function) : codeWorkload(this, props);
    const body = this.checkedBody();

    const name = this.derivedName(JOB_NAME_LIMIT);
    const own = workload && this.addFunction(name, workload, timeoutSeconds);
    const functionName = (): Text => own?.name ?? props.function?.name ?? "";
    const startSeconds = workload?.strategy.options.specializationTimeoutSeconds ?? DEFAULTS.specializationSeconds;
    this.run = new JobRun(this, "Run", {
      target: this.target,
      place,
      job: { name, namespace: this.namespace },
      isSkipped: runId === 0,
      image: props.driverImage ?? DRIVER_IMAGE,
      imagePullSecret: props.driverImagePullSecret,
      userId: driverUserId || undefined,
      nodeSelector: props.driverNodeSelector,
      tolerations: props.driverTolerations,
      authSecret: isSigned ? (props.internalAuthSecret ?? authSecretNameFor(this)) : undefined,
      loginSecret: props.routerLoginSecret,
      policyNamespace: props.networkPolicy ? fissionNamespace : undefined,
      // The router times out a function of the Job's own. For one that is only named, the driver does.
      callSeconds: hcl`${timeoutSeconds} + ${own ? startSeconds : 0}`,
      runId,
      rerunOn: [runId, body],
      code: workload?.code ?? { deployed: "", written: "" },
      rerunOnCodeChange,
      settings: () => ({
        ROUTER_URL: props.internalRouterUrl ?? internalRouterUrl(releaseOf(this), fissionNamespace),
        FUNCTION_PATH: concat(this.pathPrefix(), functionName()),
        PROBE_PATH: workload?.language === "go" ? "/healthz" : "",
        PAYLOAD: body.text,
        CONTENT_TYPE: body.type,
        TIMEOUT_SECONDS: concat(timeoutSeconds),
      }),
      callee: () => ({ name: functionName(), namespace: this.namespace, fissionNamespace }),
      logAdvice: () =>
        concat(
          `The function's log: npx cdktf-fission logs `,
          functionName(),
          ` --namespace ${this.namespace}\n`,
          `or: kubectl logs --all-containers --namespace ${this.namespace} --selector functionName=`,
          functionName(),
        ),
      namespaceDependencies: () => this.tenantOf(place().namespace),
      dependsOn: () => this.describe(own ? [own.resource] : [], props.function?.readiness ?? []).dependsOn,
    });
    membersOf(this.target).outcomes.push(this.run.outcome);
    this.resource = this.run.job;
    this.result = publicToken(this.target.stack, () => this.run.outcome.at(".output"));
  }

  /** A Job leaves nothing that could go on without its stack, so this fails. Delete the construct instead. */
  override letGo(): never {
    fail(this, "a Job leaves nothing that could go on without its stack. Delete the construct instead.");
  }

  /** @internal */
  protected override get completion(): ITerraformDependable {
    return this.run.outcome;
  }

  private driverPlace(): RecordRef {
    const { fissionNamespace, namespace: configured } = settingsOf(this);
    const isInTenant = typeof (this.props.namespace ?? configured) !== "string" || this.tenantOf().length > 0;
    const hasMaster = !isInTenant || !releaseOf(this).has("tenant");
    const { driverNamespace: namespace = hasMaster ? this.namespace : fissionNamespace } = this.props;
    // In a shared namespace, the Jobs of two tenants may have the same name.
    const isAway = namespace !== this.namespace && !isDynamic(this.namespace);
    return { name: this.derivedName(JOB_NAME_LIMIT, isAway ? `-${this.namespace}-job` : "-job"), namespace };
  }

  /** A Function for this Job alone. Any change of the user's gives it a new name, so no pod with earlier code can answer. */
  private addFunction(name: string, workload: Workload, timeoutSeconds: number): Manifest {
    const spec = (fullName: Text): DynamicFields<Spec<"Function">> => ({
      ...workload.spec(fullName),
      ...strategySpec(idleAtZero(workload.strategy), releaseOf(this)),
      functionTimeout: timeoutSeconds,
    });
    const describe = (): Description => {
      const common = this.describe(workload.dependsOn());
      return { ...common, name, labels: { ...common.labels, [LABELS.job]: name }, spec, handling: workload.handling };
    };
    // The library's own files in the Package change these two, and that only edits the Function.
    const packaged = ["package.packageref.name", "package.functionName"];
    const until = (): unknown => {
      const { namespace, labels, annotations } = describe();
      const settings = packaged.reduce((rest, path) => updateAt(rest, path, () => undefined), spec(name));
      return [name, namespace, labels, annotations, settings, workload.code.written];
    };
    return this.addManifest(
      { identity: { type: "generated", until, alsoUntil: workload.code.borrowed }, describe },
      new Construct(this, "Function"),
    );
  }

  private borrowWorkload(source: IFunction): Workload | undefined {
    const misplaced = Object.keys(handlerShape).find((key) => this.props[key as keyof HandlerOptions] !== undefined);
    if (misplaced) fail(this, `${misplaced} has no effect beside function. Set it on the Function.`);
    checkReference(this, "function", source);
    // Another stack has rolled its code out by the time this one deploys.
    const workload = source.target.stack === this.target.stack ? source.workload : undefined;
    if (!workload && this.props.rerunOnCodeChange) {
      fail(
        this,
        "rerunOnCodeChange cannot see the code of a function that another stack deploys. Remove it, and raise runId instead.",
      );
    }
    return workload;
  }

  private checkedBody(): { text: Text; type: string } {
    const { payload } = this.props;
    const isText = typeof payload === "string";
    const size = Buffer.byteLength(
      isText ? payload : JSON.stringify(payload ?? "", (_key, value: unknown) => (isToken(value) ? "" : value)),
    );
    if (size > PAYLOAD_LIMIT_BYTES)
      fail(
        this,
        `payload has ${size} bytes, and the limit is ${PAYLOAD_LIMIT_BYTES}. Put the data in the code, or in a ConfigMap.`,
      );
    return requestBody(payload);
  }

  private pathPrefix(): Text {
    const { namespace } = this;
    const own = internalPath(namespace, "");
    return isDynamic(namespace) ? hcl`${namespace} == "default" ? ${internalPath("default", "")} : ${own}` : own;
  }

  private checkDriverOptions(isSigned: boolean): void {
    const { networkPolicy, internalAuthSecret, routerLoginSecret } = this.props;
    if (networkPolicy) requireFeature(this, "internalRouter", "networkPolicy");
    if (internalAuthSecret) requireFeature(this, "internalRouter", "internalAuthSecret");
    if (routerLoginSecret && isSigned)
      fail(
        this,
        `from Fission ${Release.firstWith("internalRouter").name} on, the internal route asks for no login. Remove routerLoginSecret.`,
      );
  }
}
