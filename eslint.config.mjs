import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";
import noImportCircles from "./scripts/no-import-circles.mjs";

/** The folders under src/ that each layer may import, beside the two that all may. */
const layers = {
  "src/base": [],
  "src/contracts": ["fission", "archive"],
  constructs: ["fission", "archive", "terraform", "job"],
  "src/fission": [],
  "src/archive": ["fission"],
  "src/adapters": ["fission"],
  "src/helpers": ["fission"],
  "src/testing": ["fission", "adapters", "local"],
  "src/job": ["fission"],
  "src/terraform": ["fission", "job"],
  "src/cluster": ["fission", "job"],
  "src/shipping": ["fission", "cluster"],
  "src/provision": ["fission", "job", "cluster", "shipping"],
  "src/deploy": ["fission", "archive"],
  "src/import": ["fission", "archive", "cluster", "terraform", "constructs"],
  "src/local": ["fission", "archive", "job", "cluster", "deploy"],
  "src/console": ["fission", "job", "cluster", "shipping"],
  "src/cli": ["fission", "archive", "job", "cluster", "shipping", "deploy", "import", "local", "console"],
};
const folders = Object.keys(layers)
  .map((layer) => layer.replace("src/", ""))
  .filter((folder) => !["base", "contracts"].includes(folder));

/** `depth` is how many folders an import must climb to leave the layer, since a room may have another layer's name. */
function importRule(layer, allowed, files, depth) {
  const forbidden = folders.filter((folder) => !allowed.includes(folder) && !layer.endsWith(folder));
  const patterns = [
    {
      regex: `^(\\.\\./){${depth},}(src/)?(${forbidden.join("|")})/`,
      message: "Imports go one way: see doc/architecture.md.",
    },
    { regex: "^cdkt[fn]$|/framework-types$", message: "Import the framework from src/terraform/framework.ts." },
  ];
  return {
    files: [`${layer}/${files}`],
    ignores: ["src/terraform/framework.ts", "src/terraform/framework-types.ts"],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
}

const importRules = Object.entries(layers).flatMap(([layer, allowed]) => [
  importRule(layer, allowed, "*.ts", 1),
  importRule(layer, allowed, "*/**/*.ts", 2),
]);

export default defineConfig(
  globalIgnores(["dist", "**/cdktf.out", "**/.cdktf-fission"]),
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["constructs/**/*.ts", "src/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { own: { rules: { "no-import-circles": noImportCircles } } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "own/no-import-circles": "error",
    },
  },
  {
    files: ["constructs/**/*.ts", "src/**/*.ts"],
    // The other two pin images and tools, whose versions look the same.
    ignores: ["src/fission/releases.ts", "constructs/runtime.ts", "src/local/tools.ts"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: ":matches(Literal[value=/\\b1\\.[2-9]\\d\\b/], TemplateElement[value.raw=/\\b1\\.[2-9]\\d\\b/])",
          message: "Give what this release brought a name in src/fission/releases.ts, and ask release.has().",
        },
      ],
    },
  },
  { files: ["test/**"], rules: { "@typescript-eslint/no-explicit-any": "off" } },
  importRules,
);
