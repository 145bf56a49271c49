import { ENTRYPOINT_RULES } from "../src/fission/code/entrypoints";
import { CONVENTIONS, type Conventions } from "../src/fission/code/languages";
import { type Platform, PLATFORMS } from "../src/fission/code/platform";

/** The images of a runtime that you build or mirror yourself. */
export interface CustomRuntimeOptions {
  /** The image that runs functions. */
  readonly image: string;
  /**
   * The image that builds them.
   * @default - none, so code must arrive ready to run
   */
  readonly builderImage?: string;
  /**
   * The official runtime that the images derive from, whose rules for entrypoints and builds then apply.
   * @default - the rules that a `main.py`, `main.js` or `main.go` in the code suggests
   */
  readonly basedOn?: Runtime;
}

const buildsOn = (pattern: RegExp): Conventions => ({ language: "other", buildsOn: pattern });

/** A language runtime: one of Fission's official environments at a pinned version, or your own. */
export class Runtime {
  /** Node.js 22 on Alpine. */
  static readonly NODE: Runtime = Runtime.official("node-env-22", "1.35", "node-builder-22", CONVENTIONS.node);
  /** Node.js 22 on Debian. It has no builder, so use `Code.bundle`. */
  static readonly NODE_DEBIAN: Runtime = Runtime.official("node-env-debian", "1.35", undefined, CONVENTIONS.node);
  /** Python 3.13 with Flask. */
  static readonly PYTHON: Runtime = Runtime.official("python-env", "1.35.0", "python-builder", CONVENTIONS.flask);
  /** Python 3.13 with FastAPI. */
  static readonly PYTHON_FASTAPI: Runtime = Runtime.official(
    "python-fastapi-env",
    "1.35.0",
    "python-fastapi-builder",
    CONVENTIONS.fastapi,
  );
  /** Go 1.26. */
  static readonly GO: Runtime = Runtime.official("go-env-1.26", "1.34.0", "go-builder-1.26", CONVENTIONS.go);
  /** Shell scripts on Alpine, which may start the executables beside them. */
  static readonly BINARY: Runtime = Runtime.official("binary-env", "1.33.0", "binary-builder", {
    language: "other",
    entrypoint: ENTRYPOINT_RULES.binary,
  });
  /** Java 25. */
  static readonly JVM: Runtime = Runtime.official("jvm-env", "1.32.0", "jvm-builder", {
    ...buildsOn(/^pom\.xml$/),
    entrypoint: ENTRYPOINT_RULES.jvm,
    keepsArchive: true,
  });
  /** Java 25 with Jersey. */
  static readonly JVM_JERSEY: Runtime = Runtime.official("jvm-jersey-env-25", "1.32.0", "jvm-jersey-builder-25", {
    ...buildsOn(/^pom\.xml$/),
    entrypoint: ENTRYPOINT_RULES.jvm,
    keepsArchive: true,
  });
  /** .NET 8. */
  static readonly DOTNET_8: Runtime = Runtime.official(
    "dotnet8-env",
    "1.4.0",
    "dotnet8-builder",
    buildsOn(/\.csproj$/),
  );
  /** PHP 8.3. */
  static readonly PHP: Runtime = Runtime.official("php-env", "1.32.0", "php-builder", {
    ...buildsOn(/^composer\.json$/),
    entrypoint: ENTRYPOINT_RULES.php,
  });
  /** Ruby 3.4. */
  static readonly RUBY: Runtime = Runtime.official("ruby-env", "1.32.0", "ruby-builder", {
    ...buildsOn(/^Gemfile$/),
    lockFile: { name: "Gemfile.lock", manifest: "Gemfile", command: "bundle lock" },
    entrypoint: ENTRYPOINT_RULES.ruby,
  });
  /** Rust 1.96. */
  static readonly RUST: Runtime = Runtime.official("rust-env", "1.0.0", "rust-builder", {
    ...buildsOn(/^Cargo\.toml$|\.rs$/),
    entrypoint: ENTRYPOINT_RULES.rust,
  });
  /** Perl 5.42. It takes one file, through `Code.fromFile` or `Code.fromInline`. */
  static readonly PERL: Runtime = Runtime.official("perl-env", "1.32.0", undefined, {
    language: "other",
    takesOneFile: true,
  });
  /** TensorFlow Serving 2.20. */
  static readonly TENSORFLOW_SERVING: Runtime = Runtime.official("tensorflow-serving-env", "1.32.0", undefined, {
    language: "other",
    entrypoint: ENTRYPOINT_RULES.tensorflow,
  });

  /** A runtime from your own images. */
  static custom(options: CustomRuntimeOptions): Runtime {
    return new Runtime(options, options?.basedOn?.conventions);
  }

  private static official(
    name: string,
    tag: string,
    builder: string | undefined,
    conventions: Conventions = CONVENTIONS.other,
  ): Runtime {
    const image = (repository: string): string => `ghcr.io/fission/${repository}:${tag}`;
    return new Runtime({ image: image(name), builderImage: builder && image(builder) }, conventions);
  }

  /** @internal Checked by the Environment, which has a path to name in an error. */
  readonly options: CustomRuntimeOptions;
  /** @internal */
  readonly conventions: Conventions | undefined;

  /** @internal Whether its images are official ones, from whichever registry. */
  get isStock(): boolean {
    const { image, builderImage, basedOn } = this.options;
    if (!basedOn) return this.conventions !== undefined;
    const isCopy = (own?: string, original?: string): boolean =>
      !own || own.split("/").at(-1) === original?.split("/").at(-1);
    return basedOn.isStock && isCopy(image, basedOn.image) && isCopy(builderImage, basedOn.builderImage);
  }

  /** @internal Undefined unless its images are official ones. */
  get platform(): Platform | undefined {
    if (!this.isStock) return undefined;
    if (this.conventions?.language === "python") return PLATFORMS.python;
    return this.image.includes("-debian:") ? PLATFORMS.debian : PLATFORMS.alpine;
  }

  private constructor(options: CustomRuntimeOptions, conventions: Conventions | undefined) {
    this.options = options;
    this.conventions = conventions;
  }

  /** The image that runs functions. */
  get image(): string {
    return this.options.image;
  }

  /** The image that builds them, if there is one. */
  get builderImage(): string | undefined {
    return this.options.builderImage;
  }
}
