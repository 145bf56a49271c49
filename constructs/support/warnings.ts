import type { Construct } from "constructs";
import { Annotations } from "../../src/terraform/framework";
import type { WarningId } from "../configure";
import { listOf, literal, oneOf } from "./schemas";
import { settingsOf } from "./settings";

const WARNING_IDS: readonly WarningId[] = ["credentials-in-package", "shadowed-module", "unrouted-method"];

export const warningIds = literal(listOf(oneOf(WARNING_IDS)));

export function warn(
  construct: Construct,
  silenced: readonly WarningId[] | undefined,
  id: WarningId,
  message: string,
): void {
  if (silenced?.includes(id) || settingsOf(construct).silenceWarnings?.includes(id)) return;
  Annotations.of(construct).addWarning(`${message} To keep it as it is, set silenceWarnings: ["${id}"].`);
}
