/** After tsc: the programs that ship as one file, and those that start so often that loading many files would show. */
import { join } from "node:path";
import { build } from "esbuild";

const common = { bundle: true, platform: "node", target: "node20", logLevel: "warning", outdir: "dist" };

/** The Kubernetes client does not say that its modules have no side effects, so all its models would be loaded. */
const pureKubernetesClient = {
  name: "pure-kubernetes-client",
  setup({ onResolve }) {
    onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) =>
      /@kubernetes.client-node.dist/.test(resolveDir)
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    );
  },
};

await Promise.all([
  build({
    ...common,
    entryPoints: {
      "job-driver": "src/job/main.ts",
      "deploy-step": "src/provision/main.ts",
      "src/cluster/api/client-library": "src/cluster/api/client-library.ts",
      "node-adapter": "src/adapters/node/load.ts",
      "helper-gate": "src/helpers/gate/main.ts",
      "helper-relay": "src/helpers/relay.ts",
      "helper-site": "src/helpers/site/main.ts",
      "helper-starter": "src/helpers/starter.ts",
      "node-host": "src/local/hosts/node-host.ts",
      "pod-preload": "src/local/hosts/pod-preload.ts",
      "zip-worker": "src/archive/zip-worker.ts",
    },
    minify: true,
    plugins: [pureKubernetesClient],
    alias: { "whatwg-url": "url" },
    loader: { ".py": "text" },
  }),
  // What an app imports. It keeps its names and lines, for stack traces.
  build({
    ...common,
    entryPoints: { library: "constructs/index.ts" },
    external: ["constructs", "cdktf-fission"],
    keepNames: true,
  }),
]);
