/** esbuild's synchronous API takes no plugin, so a bundle that needs one is made in this worker. */
import { readFile } from "node:fs/promises";
import { build, type BuildFailure, type BuildOptions, type Message, type Metafile, type Plugin } from "esbuild";
import { runAsWorker } from "synckit";
import { unwrapped } from "./umd";

export interface Outcome {
  readonly outputFiles: readonly { readonly path: string; readonly text: string }[];
  readonly metafile?: Metafile;
  readonly warnings: readonly Message[];
  readonly errors: readonly Message[];
}

const umd: Plugin = {
  name: "umd",
  setup: (plugin) =>
    plugin.onLoad({ filter: /\.c?js$/ }, async ({ path }) => {
      const contents = unwrapped(await readFile(path, "utf8"));
      return contents === undefined ? undefined : { contents };
    }),
};

runAsWorker((options: BuildOptions): Promise<Outcome> =>
  build({ ...options, plugins: [umd] }).then(
    ({ outputFiles = [], ...rest }) => ({
      ...rest,
      outputFiles: outputFiles.map(({ path, text }) => ({ path, text })),
    }),
    (failure: BuildFailure) => {
      if (!failure.errors) throw failure;
      return { outputFiles: [], warnings: [], errors: failure.errors };
    },
  ),
);
