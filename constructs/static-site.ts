import type { Construct } from "constructs";
import { SITE_ENTRYPOINT, type SiteSettings } from "../src/contracts/sites";
import { isToken } from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import { strict } from "./checks/check";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { warningIds } from "./checks/warnings";
import { Code } from "./code";
import { Executor } from "./executor";
import { FunctionBase } from "./function-base";
import { rulesShape } from "./guarding/rules";
import type { RouteOptions } from "./http-options";
import { HttpTrigger } from "./http-trigger";
import type { CommonProps } from "./interfaces/common";
import type { Workload } from "./interfaces/function";
import { exposureShape } from "./routing/exposure";
import { staged } from "./routing/staging";
import { settingsOf } from "./scopes/settings";
import { triggerShape } from "./trigger";
import { codeWorkload } from "./workloads/code-workload";
import { environmentFor } from "./workloads/helpers";
import { inheritFiles, keepFilesOf } from "./workloads/kept-files";
import { keepReleases } from "./workloads/release";

/** The props of a `StaticSite`. */
export interface StaticSiteProps
  extends
    CommonProps,
    Pick<RouteOptions, "host" | "ingress" | "gateway" | "cors" | "rateLimit" | "enabled" | "silenceWarnings"> {
  /** The folder that the site's build has written. A relative path starts at the folder of `cdktf.json`. */
  readonly directory: string;
  /**
   * The path under which it is served.
   * @default "/"
   */
  readonly prefix?: string;
  /**
   * Answer a deep link with `index.html`, for a single-page app. A missing asset is still 404.
   * @default false
   */
  readonly spa?: boolean;
  /**
   * Gitignore patterns of the files whose names change with their content, as in `["/assets/"]`. Browsers cache these
   * for a year, and they outlast a deploy.
   * @default - guessed from each name
   */
  readonly hashed?: readonly string[];
  /**
   * How many pods serve it. With 0, one starts for a request and goes when idle.
   * @default 1
   */
  readonly minScale?: number;
  /**
   * How long a download may take.
   * @default 60
   */
  readonly timeoutSeconds?: number;
  /**
   * How many earlier releases the cluster keeps, for `cdktf-fission rollback`.
   * @default - `configure`'s, else 5
   */
  readonly keepReleases?: number;
}

const { host, ingress, gateway, cors } = exposureShape;
const schema = strict<StaticSiteProps>({
  ...triggerShape,
  ...{ host, ingress, gateway, cors },
  rateLimit: rulesShape.rateLimit,
  silenceWarnings: warningIds.optional(),
  directory: is.literal(is.text),
  prefix: is.text.optional(),
  spa: is.flag.optional(),
  hashed: is.literal(is.listOf(is.text)).optional(),
  minScale: is.integer(0).optional(),
  timeoutSeconds: is.integer(1).optional(),
  keepReleases: keepReleases.optional(),
});

/** A built folder, served by a function of the library's own. A page that is open during a deploy still gets its files. */
export class StaticSite extends FunctionBase {
  /** The site's address, as that of an `HttpTrigger`. */
  readonly url: string;
  /** The route that leads to it. */
  readonly route: HttpTrigger;
  readonly resource: TerraformResource;
  /** @internal */
  readonly workload: Workload;
  private readonly inheriting: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: StaticSiteProps) {
    super(scope, id, { kind: "Function", schema }, props);
    const { directory, prefix = "/", spa, hashed, minScale, timeoutSeconds, keepReleases, silenceWarnings } = props;
    if (!isToken(prefix) && prefix.includes("{"))
      fail(this, `prefix "${prefix}" has a variable, so Fission would not take it off a file's path. Use a fixed one.`);
    const env = {
      ROUTER_URL: `http://router.${settingsOf(this).fissionNamespace}`,
      ...(spa && { IS_SPA: "1" }),
    } satisfies SiteSettings;
    const handler = {
      environment: environmentFor(this),
      code: Code.ofSite(directory, { spa, hashed }),
      entrypoint: SITE_ENTRYPOINT,
      // A package.json is one more file to serve.
      build: false,
      executor: Executor.deployment({ minScale }),
      ...{ env, silenceWarnings, timeoutSeconds, keepReleases },
    };
    const workload = codeWorkload(this, handler, {});
    const keeping = keepFilesOf(this, workload.package);
    this.workload = { ...workload, dependsOn: () => [...workload.dependsOn(), ...keeping] };
    this.resource = this.addResource(handler);

    const { host, ingress, gateway, cors, rateLimit, enabled, labels, annotations } = props;
    const address = staged(this, { host, prefix });
    this.inheriting = inheritFiles(this, workload.package, { host: address.host ?? "", path: address.prefix });
    this.route = new HttpTrigger(this, "Route", {
      ...{ function: this, name: this.name, namespace: this.namespace, labels, annotations },
      ...{ prefix, methods: ["GET", "HEAD"], host, ingress, gateway, cors, rateLimit, enabled, silenceWarnings },
    });
    this.url = this.route.url;
  }

  /** @internal */
  override get readiness(): readonly ITerraformDependable[] {
    return [...super.readiness, ...this.inheriting];
  }
}
