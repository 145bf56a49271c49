import { UserError } from "../../base/user-error";
import { CHART_FEATURES, type ChartFeatureName } from "../../fission/components/chart";
import { type Feature, fissionFrom } from "../../fission/releases";
import { ignoring } from "../api/errors";
import { fixFor } from "../components/features";
import type { Session } from "../session";

/** Says why a command can show nothing, in place of a missing pod or a 501. */
export async function requireOn(session: Session, feature: ChartFeatureName & Feature): Promise<void> {
  const fix = await fixFor(session, feature).catch(ignoring("forbidden"));
  if (fix)
    throw new UserError(
      `On this cluster ${CHART_FEATURES[feature].title} cannot work. It needs ${fissionFrom(feature)}. ${fix}`,
    );
}
