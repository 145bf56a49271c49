/** Fission's releases, and what each has brought. No other code names one. */

const OLDEST = "1.22";
/** The latest that the library knows. */
const NEWEST = "1.28";
/** What a stack targets unless it says otherwise. Raising it changes users' objects, so it is not simply the newest. */
const DEFAULT = "1.27";

/** It has no tag yet. Its chart and images have the number of the release before, so only its CRDs tell it apart. */
const PREVIEW = { name: "1.28", calledAs: "1.27" };

/** The first release that has each feature, or that behaves so. */
const FEATURES = {
  /** A second listener for calls from inside the cluster, which are signed. */
  internalRouter: "1.23",
  /** A build command with a shell's syntax is refused. */
  plainBuildCommands: "1.23",

  cors: "1.24",
  conditions: "1.24",
  /** No privileges, host namespaces or service accounts in a pod spec. */
  podRestrictions: "1.24",
  /** A reference to another namespace is refused. */
  localReferences: "1.24",
  /** A list with the same Secret, ConfigMap or method twice is refused. */
  uniqueLists: "1.24",

  canary: "1.25",
  statusSubresource: "1.25",
  /** The CRDs judge objects with CEL, and the webhook no longer checks names or schedules. */
  celRules: "1.25",
  omittedReferenceNames: "1.25",
  /** An Environment's `version` cannot change. */
  fixedVersions: "1.25",
  /** A route for "/" or for one of the router's own paths is refused. */
  reservedPaths: "1.25",
  /** An archive that holds a symbolic link is refused. */
  linklessArchives: "1.25",
  /** Controllers overlook a write outside the spec, hold a Function with a finalizer, and delete its old pods. */
  reconcilers: "1.25",
  /** The executor sees a pool's pods after its Environment's labels have changed. */
  relabelledPools: "1.25",
  latencyHistogram: "1.25",
  /** Each route follows a change of its Function. */
  currentRoutes: "1.25",
  /** A timer's or a watch's call is tried again after a 404. */
  retriedEvents: "1.25",

  oci: "1.26",
  gateway: "1.26",
  streaming: "1.26",
  tool: "1.26",
  /** The router finds a pooled function's pods through a Service, and each is labelled with its generation. */
  functionServices: "1.26",
  /** The router keeps its connections to a pod open. */
  keptConnections: "1.26",
  /** A host beats none, a path beats a prefix, and a longer prefix a shorter one. */
  routePrecedence: "1.26",

  tenant: "1.27",
  requestIds: "1.27",
  /** The router neither tidies a request's path nor drops the port from its host. */
  literalMatching: "1.27",

  backgroundCalls: "1.28",
  workflows: "1.28",
  state: "1.28",
  topics: "1.28",
  warmPods: "1.28",
  /** FunctionVersions, and aliases for them. */
  versions: "1.28",
  /** A Function's own `env`, and a `mountPath` for its Secrets and ConfigMaps. */
  functionVariables: "1.28",
  /** An Environment with no `terminationGracePeriod` gets one from its CRD. */
  defaultGrace: "1.28",
  /** The chart applies the CRDs, unless it is told not to. */
  crdHook: "1.28",
} as const;

export type Feature = keyof typeof FEATURES;

export class Release {
  static readonly OLDEST: Release = Release.of(OLDEST);
  static readonly NEWEST: Release = Release.of(NEWEST);
  static readonly DEFAULT: Release = Release.of(DEFAULT);
  static readonly PREVIEW: Release = Release.of(PREVIEW.name);

  /** Takes `1.27`, `1.27.0` or `v1.27.0`. */
  static parse(text: string): Release | undefined {
    const minor = /^v?1\.(\d+)(\.\d+)?$/.exec(text)?.[1];
    return minor === undefined ? undefined : new Release(text, Number(minor));
  }

  /** For text that has been checked. */
  static of(text: string): Release {
    const release = Release.parse(text);
    if (!release) throw new RangeError(`"${text}" is no release of Fission`);
    return release;
  }

  static firstWith(feature: Feature): Release {
    return Release.of(FEATURES[feature]);
  }

  private constructor(
    /** As it was given. */
    readonly text: string,
    private readonly minor: number,
  ) {}

  /** Without its patch number. */
  get name(): string {
    return `1.${this.minor}`;
  }

  /** Every release has what needs no feature. */
  has(feature: Feature | undefined): boolean {
    return feature === undefined || !this.isBefore(Release.firstWith(feature));
  }

  get isPreview(): boolean {
    return this.name === PREVIEW.name;
  }

  /** Whether a chart or an image with this number may be the preview's. */
  get mayBePreview(): boolean {
    return this.name === PREVIEW.calledAs;
  }

  isBefore(other: Release): boolean {
    return this.minor < other.minor;
  }
}

/** As in "Fission 1.24 and later", for a message. */
export function fissionFrom(feature: Feature): string {
  return `Fission ${FEATURES[feature]} and later`;
}
