/** A model as the TypeScript that a person would have written. Names and values go in only as literals. */
import { format } from "prettier";
import { adoptionId, Declaration, Member, type Model, ProjectPath, shortcutArguments } from "./model";
import { isTree } from "./tidy";

const TAKEN =
  `arguments await break case catch class const continue debugger default delete do else enum eval export extends
  false finally for function if implements import in instanceof interface let new null package private protected public
  return static super switch this throw true try typeof undefined var void while with yield
  app fission here id module path process require scope`.split(/\s+/);

const quote = (text: string): string => JSON.stringify(text);
const camelCase = (name: string): string => name.replace(/[^a-z\d]+(.?)/gi, (_, first: string) => first.toUpperCase());
const capitalized = (name: string): string => name.replace(/^./, (first) => first.toUpperCase());

export const classNameOf = (stack: string): string =>
  `${capitalized(camelCase(stack)).replace(/^\d/, "Functions$&")}Stack`.replace(/^TerraformStack$/, "FunctionsStack");

/** For the declarations that another refers to. */
function variableNames(declarations: readonly Declaration[]): Map<Declaration, string> {
  const used = new Set(declarations.flatMap(({ parts }) => parts));
  const taken = new Set(TAKEN);
  const nameOf = ({ id, named }: Declaration): string => {
    const plain = camelCase(/^\d/.test(id) ? `${named.kind.toLowerCase()}-${id}` : id);
    let name = taken.has(plain) ? plain + named.kind : plain;
    for (let number = 2; taken.has(name); number++) name = plain + named.kind + number;
    taken.add(name);
    return name;
  };
  return new Map(declarations.filter((each) => used.has(each)).map((each) => [each, nameOf(each)]));
}

function statementsOf({ declarations }: Model): string {
  const names = variableNames(declarations);
  const list = (values: readonly unknown[]): string => values.map(print).join(", ");
  function print(value: unknown): string {
    if (value instanceof Declaration) return names.get(value)!;
    if (value instanceof ProjectPath) return `here(${quote(value.fromProject)})`;
    if (value instanceof Member)
      return `fission.${value.owner}.${value.name}${value.args ? `(${list(value.args)})` : ""}`;
    if (Array.isArray(value)) return `[${list(value)}]`;
    if (!isTree(value)) return JSON.stringify(value) ?? "undefined";
    const entries = Object.entries(value).map(([key, item]) => {
      const text = print(item);
      return text === key && item instanceof Declaration
        ? key
        : `${key === "__proto__" ? `[${quote(key)}]` : quote(key)}: ${text}`;
    });
    return `{ ${entries.join(", ")} }`;
  }
  const creation = (declaration: Declaration): string => {
    const { form, id, props } = declaration;
    if (form.type === "shortcut")
      return `${print(form.parent)}.${form.method}(${list(shortcutArguments(declaration))})`;
    if (form.type === "new") return `new fission.${form.className}(this, ${list([id, props])})`;
    return `fission.${form.className}.fromName(this, ${list([id, Object.keys(props).length > 1 ? props : props.name])})`;
  };
  const statements = declarations.map((declaration) => {
    const { form, adopted, ownPackage, patches } = declaration;
    const calls = [
      ...(adopted ? [`adopt(${quote(adoptionId(adopted))})`] : []),
      ...(ownPackage ? [`adoptPackage(${quote(adoptionId(ownPackage))})`] : []),
      ...patches.map(
        ({ path, value }) => `patch(${list([path.some((key) => /[.[]/.test(key)) ? path : path.join("."), value])})`,
      ),
    ];
    const start =
      (form.type === "shortcut" ? "" : "\n") + (names.has(declaration) ? `const ${print(declaration)} = ` : "");
    return `${start}${[creation(declaration), ...calls].join(".")};`;
  });
  return statements.join("\n");
}

/** `context` is the kubeconfig's context that the stack is tied to, if any. */
export function programOf(model: Model, stack: string, context: string | undefined): Promise<string> {
  const name = classNameOf(stack);
  const hasPlaces = model.declarations.some(({ parts }) => parts.some((part) => part instanceof ProjectPath));
  const { applier, ...settings } = model.settings;
  const options = Object.entries(settings).map(([key, value]) => `${key}: ${JSON.stringify(value)},`);
  const reason =
    "// The default applier reads every CRD for each object, so its plans take about a second for each function.";
  const text = `${hasPlaces ? 'import path from "node:path";' : ""}
    import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
    import { App, TerraformStack } from "cdktf";
    import * as fission from "cdktf-fission";
    import type { Construct } from "constructs";

    ${hasPlaces ? "const here = (file: string): string => path.join(__dirname, file);" : ""}

    export class ${name} extends TerraformStack {
      constructor(scope: Construct, id: string) {
        super(scope, id);
        new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config", ${context ? `configContext: ${quote(context)}` : ""} });
        fission.configure(this, { ${applier ? `\n${reason}\napplier: ${JSON.stringify(applier)},` : ""} ${options.join(" ")} routerUrl: process.env.FISSION_ROUTER_URL });
        ${statementsOf(model)}
      }
    }

    if (require.main === module) {
      const app = new App();
      new ${name}(app, ${quote(stack)});
      app.synth();
    }
  `;
  return format(text, { parser: "typescript", printWidth: 120 });
}
