/** The workload of a function that runs code in an Environment. */
import * as z from "zod";
import { isApplication, withGate } from "../../src/fission/code/adapted-entrypoints";
import { loadSettingsOf } from "../../src/fission/fields";
import { KINDS, type Spec } from "../../src/fission/kinds";
import { digest, type Text } from "../../src/terraform/expression";
import { check, checkRange, type Shape } from "../checks/check";
import { code } from "../checks/code-schemas";
import { reference } from "../checks/common-props";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import { Executor } from "../executor";
import type { HandlerOptions, VerificationOptions } from "../function-options";
import { isBehindGate } from "../guarding/siblings";
import { checkReference } from "../identity/references";
import type { Workload } from "../interfaces/function";
import type { IPackage } from "../interfaces/package";
import type { OwnedObject } from "../object";
import { buildShape, Package, PACKAGE_NAME_LIMIT } from "../package";
import { bodyLimitMb, withBodyLimit } from "./body-limit";
import { describeHandler } from "./handler-description";
import { addPrivateCalls } from "./private-calls";
import { addPrivateEnvironment } from "./private-environment";
import { checkRequests, overlaidResources, requestsCpu } from "./resources";
import { nameOf } from "./secret-variables";
import { poolSchema, scalingSchema, warnIfNeverScales } from "./strategy";
import { configurationShape, references } from "./workload";

export const handlerShape: Shape<HandlerOptions> = {
  ...configurationShape,
  ...buildShape,
  package: reference("Package").optional(),
  environment: reference("Environment").optional(),
  code: code.optional(),
  entrypoint: is.word.optional(),
  bodyLimitMb: bodyLimitMb.optional(),
  executor: z
    .custom((value) => value instanceof Executor, "must be Executor.pool() or Executor.deployment().")
    .optional(),
};

function resolvePackage(owner: OwnedObject, options: HandlerOptions): IPackage {
  const {
    package: shared,
    environment,
    code,
    build,
    installAtSynth,
    buildCommand,
    buildId,
    buildTimeoutSeconds,
    silenceWarnings,
  } = options;
  const ofPackage = { code, build, installAtSynth, buildCommand, buildId, buildTimeoutSeconds, silenceWarnings };
  if (!shared) {
    if (!environment || !code) fail(owner, "it has nothing to run. Set package, or both environment and code.");
    checkReference(owner, "environment", environment);
    const name = owner.derivedName(PACKAGE_NAME_LIMIT);
    return new Package(owner, "Package", { ...ofPackage, name, namespace: owner.namespace, environment, code });
  }
  const [misplaced] = Object.entries(ofPackage).find(([, value]) => value !== undefined) ?? [];
  if (misplaced) fail(owner, `${misplaced} has no effect beside package. Set it on the Package.`);
  if (environment && environment !== shared.environment) {
    fail(
      owner,
      `environment is ${environment.node.path}, and the package's is ${shared.environment.node.path}. Remove environment.`,
    );
  }
  checkReference(owner, "package", shared);
  checkReference(owner, "the package's environment", shared.environment);
  shared.checkUser(owner);
  return shared;
}

/** A Job has no `verification`, since no caller reaches its function. */
export function codeWorkload(
  owner: OwnedObject,
  options: HandlerOptions,
  verification?: VerificationOptions,
): Workload & { readonly package: IPackage } {
  const { strategy } = options.executor ?? Executor.pool();
  const isPooled = strategy.type === "poolmgr";
  check(owner, isPooled ? poolSchema : scalingSchema, strategy.options, "executor");
  if (!verification && isPooled && (strategy.options.warmPods ?? strategy.options.warmWindows))
    fail(owner, "a Job keeps no pod while it is idle. Remove warmPods and warmWindows.");
  if (!isPooled) checkRange(owner, strategy.options, "minScale", "maxScale");

  const fissionPackage = resolvePackage(owner, options);
  const { environment } = fissionPackage;
  const { language, entrypoint, functionName } = fissionPackage.enter(owner, options.entrypoint);
  checkRequests(owner, overlaidResources(environment.definition?.props ?? {}, options));
  const calls = addPrivateCalls(owner, options);
  const env = withBodyLimit(owner, options, language);
  const settings = { ...options, env, secretEnv: { ...options.secretEnv, ...calls.urls } };
  const own = addPrivateEnvironment(owner, environment, settings, { isPooled, verification });
  describeHandler(owner, environment, language, options);
  const shared = own ? undefined : environment.definition;
  if (isPooled && shared?.props.poolSize === 0) {
    fail(
      owner,
      `${environment.node.path} has poolSize 0, so no pod would ever run this function. Raise it, or use Executor.deployment().`,
    );
  }

  if (!isPooled && environment.definition) {
    const { props } = environment.definition;
    if (![props, options].some(requestsCpu) && !props.podSpec?.containers)
      warnIfNeverScales(owner, strategy.options, options.silenceWarnings);
  }

  /** Fission restarts a Deployment when this marker changes, but not when its Environment does. */
  const restartMarker = (): Text | undefined => {
    const markerOf = (spec: object): Text => {
      const [{ runtime, resources, imagepullsecret, ...more }, { terminationGracePeriod }] = loadSettingsOf(
        KINDS.Environment.spec,
        // It changes the Package too.
        { ...(spec as Spec<"Environment">), keeparchive: undefined },
      );
      // Another form would restart users' Deployments.
      return digest([runtime, resources, imagepullsecret, terminationGracePeriod, ...Object.entries(more)], 16);
    };
    if (isPooled) return undefined;
    return own ? markerOf(own.object.spec) : shared && markerOf(shared.spec(environment.name));
  };

  const { namespace } = owner;
  const { codeKeys } = fissionPackage;
  return {
    package: fissionPackage,
    strategy,
    language,
    isApplication: isApplication(language, entrypoint),
    code: {
      ...codeKeys,
      deployed: [codeKeys.deployed, entrypoint],
      written: [codeKeys.written, entrypoint],
    },
    sharedEnvironment: shared,
    // Fission's builder writes it.
    handling: { computed: ["spec.package.packageref.resourceversion"] },
    dependsOn: () => [
      ...fissionPackage.readiness,
      ...(own ? [own.resource] : environment.readiness),
      ...calls.dependencies(),
    ],
    plainPackage: () => fissionPackage.plain,
    callees: calls.callees,
    spec: () => ({
      environment: { name: own?.name ?? environment.name, namespace },
      package: {
        packageref: { name: fissionPackage.currentName, namespace, resourceversion: restartMarker() },
        functionName: isBehindGate(owner) ? withGate(functionName, true) : functionName,
      },
      secrets: references(namespace, options.secrets?.map(nameOf)),
      configmaps: references(namespace, options.configMaps?.map(nameOf)),
    }),
  };
}
