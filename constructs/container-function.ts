import type { Construct } from "constructs";
import { RUNTIME_PORT } from "../src/fission/components/workloads";
import { DEFAULTS } from "../src/fission/defaults";
import type { Spec } from "../src/fission/kinds";
import type { PodSpec } from "../src/fission/pod-spec";
import type { Dynamic, Text } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import { envVars, kubeletText, resources } from "../src/terraform/variables";
import { checkRange, strict } from "./checks/check";
import { commonShape } from "./checks/common-props";
import * as is from "./checks/schemas";
import type { ScalingOptions } from "./executor";
import { FunctionBase, servingShape } from "./function-base";
import type { ConfigurationOptions, ServingOptions } from "./function-options";
import type { CommonProps } from "./interfaces/common";
import type { Workload } from "./interfaces/function";
import { releaseOf } from "./scopes/settings";
import { addPrivateCalls } from "./workloads/private-calls";
import { checkRequests, requestsCpu } from "./workloads/resources";
import { addSecretVariables, nameOf } from "./workloads/secret-variables";
import { scalingShape, warnIfNeverScales } from "./workloads/strategy";
import { configurationShape, references } from "./workloads/workload";

/** The props of a `ContainerFunction`. */
export interface ContainerFunctionProps extends CommonProps, ScalingOptions, ConfigurationOptions, ServingOptions {
  /** An image that serves HTTP. Give each release its own tag or digest: only a changed `image` rolls out. */
  readonly image: string;
  /**
   * The port that it listens on.
   * @default 8888
   */
  readonly port?: number;
  /**
   * The program to run.
   * @default - the image's entrypoint
   */
  readonly command?: readonly string[];
  /**
   * The program's arguments.
   * @default - the image's command
   */
  readonly args?: readonly string[];
  /**
   * The name of the Secret that pulls the image.
   * @default - none
   */
  readonly imagePullSecret?: string;
  /**
   * How long a pod that is being removed keeps serving the requests that it has.
   * @default 360
   */
  readonly terminationGraceSeconds?: number;
}

const PORT_NAME = "http-env";

const words = is.must(
  "an array of one string or more",
  (value) => Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string"),
);
const schema = strict<ContainerFunctionProps>({
  ...commonShape(),
  ...scalingShape,
  ...configurationShape,
  ...servingShape,
  image: is.word,
  port: is.integer(1, 65_535).optional(),
  command: words.optional(),
  args: words.optional(),
  imagePullSecret: is.hostName.optional(),
  terminationGraceSeconds: is.integer(0).optional(),
});

/** A container of your own that Fission scales and routes to as a function. It needs no Environment or Package. */
export class ContainerFunction extends FunctionBase {
  readonly resource: TerraformResource;
  /** @internal */
  readonly workload: Workload;

  constructor(scope: Construct, id: string, props: ContainerFunctionProps) {
    super(scope, id, { kind: "Function", schema }, props);
    const { image, port = RUNTIME_PORT, imagePullSecret } = props;
    checkRange(this, props, "minScale", "maxScale");
    checkRequests(this, props);
    if (!requestsCpu(props)) warnIfNeverScales(this, props);
    const calls = addPrivateCalls(this, props);
    const secrets = addSecretVariables(this, { ...props.secretEnv, ...calls.urls });
    const env = [...envVars(props.env ?? {}), ...secrets.existing];
    const { namespace } = this;
    // The container executor reads neither reference. Older CRDs require an empty name, and newer ones refuse it.
    const nowhere = {
      name: releaseOf(this).has("omittedReferenceNames") ? undefined : "",
      namespace: "",
    };
    const podspec = (name: Text, readinessProbe?: object): Dynamic<PodSpec> => ({
      containers: [
        {
          name,
          image,
          command: props.command?.map(kubeletText),
          args: props.args?.map(kubeletText),
          ports: [{ name: PORT_NAME, containerPort: port, protocol: "TCP" }],
          env: env.length > 0 ? env : undefined,
          resources: resources(props),
          readinessProbe,
        },
      ],
      imagePullSecrets: imagePullSecret ? [{ name: imagePullSecret }] : undefined,
      // Without it Fission's executor crashes.
      terminationGracePeriodSeconds: props.terminationGraceSeconds ?? DEFAULTS.terminationGraceSeconds,
    });
    const code = [image, props.command, props.args];
    this.workload = {
      strategy: { type: "container", options: props },
      language: "other",
      code: { deployed: code, written: code },
      dependsOn: () => [...secrets.dependencies, ...calls.dependencies()],
      callees: calls.callees,
      spec: (name) => ({
        environment: nowhere as Spec<"Function">["environment"],
        package: { packageref: nowhere },
        // Fission turns a listed Secret into variables.
        secrets: references(namespace, [
          ...(props.secrets ?? []).map(nameOf),
          ...(secrets.ownName ? [secrets.ownName] : []),
        ]),
        configmaps: references(namespace, props.configMaps?.map(nameOf)),
        podspec: podspec(name),
      }),
      // Fission adds no probe, so a new pod would get calls before it listens.
      servingSpec: (name) => ({ podspec: podspec(name, { tcpSocket: { port: PORT_NAME }, periodSeconds: 2 }) }),
    };
    this.resource = this.addResource(props);
  }
}
