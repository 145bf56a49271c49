/** Runs a model through the library itself, which is the one judge of what its props allow and make. */
import * as fission from "../../constructs";
import { messageOf, UserError } from "../base/user-error";
import { App, TerraformStack } from "../terraform/framework";
import { adoptionId, Declaration, Member, type Model, ProjectPath, type Props, shortcutArguments } from "./model";
import { isTree } from "./tidy";

type Callable = (...args: unknown[]) => unknown;
type Adopter = fission.OwnedObject & Record<string, Callable>;

/** No patch could stand in for these. */
const ESSENTIAL = [
  "runtime",
  "environment",
  "package",
  "code",
  "function",
  "weights",
  "path",
  "prefix",
  "cron",
  "type",
  "topic",
  "kind",
  "image",
  "name",
  "namespace",
  "version",
  "build",
  "buildCommand",
  "keda",
  "executor",
  "entrypoint",
  "steps",
  "labels",
  "annotations",
];

export class Refusal extends Error {
  constructor(
    readonly declaration: Declaration,
    reason: string,
  ) {
    // Without the construct's path, which means nothing to the user yet.
    super(reason.replace(/^\S+: /, "").replace(/\.$/, ""));
  }
}

/** Gives each declaration's construct. */
export function construct({ settings, declarations }: Model, outdir: string): Map<Declaration, fission.OwnedObject> {
  const stack = new TerraformStack(new App({ outdir }), "import");
  fission.configure(stack, { ...settings, applier: undefined });
  const made = new Map<Declaration, Adopter>();
  const library = fission as unknown as Record<
    string,
    Record<string, Callable> & (new (...args: unknown[]) => unknown)
  >;
  const valueOf = (value: unknown): unknown => {
    if (value instanceof Declaration) return made.get(value);
    if (value instanceof ProjectPath) return value.now;
    if (value instanceof Member)
      return value.args
        ? library[value.owner]![value.name]!(...value.args.map(valueOf))
        : library[value.owner]![value.name];
    if (Array.isArray(value)) return value.map(valueOf);
    return isTree(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, valueOf(item)])) : value;
  };
  const create = (declaration: Declaration): unknown => {
    const { form, id, props } = declaration;
    if (form.type === "shortcut")
      return made.get(form.parent)![form.method]!(...shortcutArguments(declaration).map(valueOf));
    const type = library[form.className]!;
    return form.type === "new" ? new type(stack, id, valueOf(props)) : type.fromName!(stack, id, valueOf(props));
  };
  for (const declaration of declarations) {
    try {
      const created = create(declaration) as Adopter;
      if (declaration.adopted) created.adopt!(adoptionId(declaration.adopted));
      if (declaration.ownPackage) created.adoptPackage!(adoptionId(declaration.ownPackage));
      made.set(declaration, created);
    } catch (error) {
      throw error instanceof UserError ? new Refusal(declaration, messageOf(error)) : error;
    }
  }
  return made;
}

/** The holder and the name of a prop that the refusal blames, and that a patch could stand in for. */
export function blamedProp({ declaration: { props }, message }: Refusal): [holder: Props, name: string] | undefined {
  const options = (props.executor as Member | undefined)?.args?.[0] as Props | undefined;
  const candidates = [options ?? {}, props].flatMap((holder) =>
    Object.keys(holder).map((name): [Props, string] => [holder, name]),
  );
  return candidates.find(([, name]) => !ESSENTIAL.includes(name) && new RegExp(`\\b${name}\\b`).test(message));
}
