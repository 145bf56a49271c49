/** An adopted Environment is read at plan time: its version may be unchangeable, and a pool must never lose its size. */
import { Release } from "../../src/fission/releases";
import type { Condition } from "../../src/terraform/block";
import { concat, hcl } from "../../src/terraform/expression";
import type { Description } from "../../src/terraform/objects/description";
import { LiveEnvironment } from "../../src/terraform/objects/live-environment";
import type { EnvironmentProps, IEnvironment } from "../interfaces/environment";
import { releaseOf } from "../scopes/settings";

export function adoptedParts(
  environment: IEnvironment,
  props: EnvironmentProps,
): Pick<Description, "undeclared" | "conditions"> {
  const live = LiveEnvironment.of(environment, environment.target);
  const found = live.field("version", 3);
  // The code is packed for a later version than 1, and only version 3 has a pool's size.
  const needsLatest = props.poolSize === undefined ? hcl`${found} == 1` : true;
  const version = environment.takesOneFile ? 1 : (props.version ?? hcl`(${needsLatest} ? 3 : ${found})`);
  const undeclared = {
    version,
    "builder.command": live.field("builder.command", "build"),
    ...(props.poolSize === undefined && { poolsize: live.field("poolsize", 0) }),
    ...(props.terminationGraceSeconds === undefined && {
      terminationGracePeriod: live.field("terminationGracePeriod", 0),
    }),
    ...(props.keepArchive === undefined &&
      !environment.keepsArchive && { keeparchive: live.field("keeparchive", false) }),
  };
  const sameVersion: Condition = {
    condition: hcl`${found} == ${version}`,
    error_message: concat(
      `${environment.node.path}: the Environment on the cluster has version `,
      found,
      `, which cannot change from Fission ${Release.firstWith("fixedVersions").name} on. Set version: `,
      found,
      props.poolSize === undefined ? "" : " and remove poolSize",
      ", or declare a new Environment and move the functions to it.",
    ),
  };
  return {
    undeclared,
    conditions: releaseOf(environment).has("fixedVersions") ? [sameVersion] : undefined,
  };
}
