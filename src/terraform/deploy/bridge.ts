/**
 * Terraform deletes a renamed Function or trigger before it creates the new one. Only the destruction of something that
 * came after the object comes before that, so the step that has copies answer is a destroy provisioner.
 */
import { type BridgeInput, type Names, SPARES } from "../../contracts/step-inputs";
import { TRIGGER_KINDS } from "../../fission/kinds";
import { concat, digest, type Expression, hcl, raw, templates } from "../expression";
import { provisioner } from "../steps/provisioner";
import type { Steps } from "./batch";
import { type Member, namesOf } from "./members";
import type { Records } from "./records";
import { deployStampOf, nameFor } from "./references";

const BRIDGED_KINDS = ["Environment", "Function", "Workflow", ...TRIGGER_KINDS];

/** A destroy provisioner can read only what the state holds, and these must not go there. See provision/bridge/relay.ts. */
const CREDENTIALS = ["token", "password", "client_key"];

const NAMES_NOTE = "cdktf-fission/names";
/** It changes when a name goes. */
const SINCE_NOTE = "cdktf-fission/names-since";

const REFUSAL =
  "This deploy renames or removes objects, and cannot make the copies that answer meanwhile, so nothing was deleted. " +
  "Deploy from a machine that can, or accept failed calls with `verify: false`.";

/** `kept` goes into the state. Returns the address. */
type AddStep = (role: "bridge" | "guard", body: object, kept?: object) => string;

export class Bridge {
  /** What the journal is to say once this deploy has had its turn. */
  readonly turn: { readonly number: Expression; readonly names: string };
  /** The address of a resource that is replaced when the names change. */
  readonly watch: string;
  private readonly staying: BridgeInput["staying"];
  /** A short one for each of those, with spaces between. */
  private readonly hashes: string;

  constructor(
    private readonly maker: Steps,
    private readonly records: Records,
    members: readonly Member[],
    kept: Names,
  ) {
    const bridged = members.filter(
      ({ kind, naming, enabled }) => BRIDGED_KINDS.includes(kind) && naming.isEdited && enabled !== false,
    );
    const outlined = bridged.flatMap((member) =>
      namesOf([member]).map((name) => ({ ...name, outline: member.naming.outline, data: member.data })),
    );
    this.staying = [...outlined, ...kept];
    const named = this.staying.map((each) => ({ ...each, data: undefined }));
    const names = digest(named.map((each) => JSON.stringify(each)).sort(), 16) as string;
    this.hashes = named
      .map((each) => digest(each, 6) as string)
      .sort()
      .join(" ");
    const last = records.entry("turn");
    const number = hcl`lookup(${last}, "number", 0) + (lookup(${last}, "names", "") == ${names} ? 0 : 1)`;
    this.turn = { number: records.frozen("turn", number, concat(names, " ", number)), names };
    this.watch = `terraform_data.${nameFor(maker.target, "turn")}`;
  }

  /**
   * Adds the receipt too. The spares serve a second end: Terraform deletes a removed Package once all that came after it
   * is up to date, and a step that has failed is no longer in the state to say so. `addresses` are all the objects'.
   */
  addAfter(last: string, addresses: readonly string[]): void {
    const { target, add, deployer, whenUnable } = this.maker;
    const settings = Object.entries(add.resolve(templates(target.connection)) as Record<string, unknown>);
    const isLiteral = ([, value]: [string, unknown]): boolean => !JSON.stringify(value ?? null).includes("${");
    const stored = settings.filter((entry) => !isLiteral(entry) && !CREDENTIALS.includes(entry[0]));
    const isRelayed = settings.some((entry) => !isLiteral(entry) && CREDENTIALS.includes(entry[0]));
    if (isRelayed) this.addAhead();
    const connection = hcl`merge(${Object.fromEntries(settings.filter(isLiteral))}, self.input.connection)`;
    const input = hcl`merge(self.input.deployer, ${{ staying: this.staying, names: this.turn.names }})`;
    const refusal =
      whenUnable === "skip" ? undefined : hcl`${this.losesAny(raw('try(self.input.hashes, "")'))} ? ${REFUSAL} : ""`;
    const addStep: AddStep = (role, body, kept) => {
      const address = add.resource("terraform_data", nameFor(target, role), {
        ...body,
        input: { deployer, connection: templates(Object.fromEntries(stored)), hashes: this.hashes, ...kept },
        // Some settings differ in each plan.
        lifecycle: stored.length > 0 ? { ignore_changes: ["input.connection"] } : undefined,
        provisioner: isRelayed
          ? provisioner(target, "bridge-wait", {}, whenUnable, { connection: {}, when: "destroy", refusal })
          : provisioner(target, "bridge", input, whenUnable, { connection, when: "destroy", refusal }),
      });
      this.maker.describe("bridge", address);
      return address;
    };
    const turns = { count: SPARES, triggers_replace: hcl`floor((${this.turn.number} + count.index) / ${SPARES})` };
    const version = [digest([...addresses].sort(), 16), deployStampOf(target)];
    this.addGuard(addStep, last, addStep("bridge", { ...turns, depends_on: [last] }, { version }));
  }

  private losesAny(earlier: Expression): Expression {
    return hcl`length(setsubtract(compact(split(" ", ${earlier})), split(" ", ${this.hashes}))) > 0`;
  }

  /**
   * The spares go by the journal, which a deployer who can run no step never writes. This one goes by the receipt, is
   * used up only when a name goes, and stops such a deployer. It is destroyed first of all, so a refusal changes nothing.
   */
  private addGuard(addStep: AddStep, last: string, spares: string): void {
    const { records, hashes, maker } = this;
    const lastSince = records.noted(SINCE_NOTE);
    const anew = concat(this.turn.names, " ", deployStampOf(maker.target), " ", lastSince);
    const next = hcl`${lastSince} == "" || ${this.losesAny(records.noted(NAMES_NOTE))} ? ${digest(anew, 16)} : ${lastSince}`;
    const since = records.frozen("since", next, this.turn.names);
    const receipt = records.addReceipt(last, spares, { [NAMES_NOTE]: hashes, [SINCE_NOTE]: since });
    addStep("guard", { triggers_replace: since, depends_on: [receipt] });
  }

  /** It neither reads the turn nor has anything after it, since Terraform would then hold it behind the wait for it. */
  private addAhead(): void {
    const { target, add, deployer, whenUnable } = this.maker;
    const { names } = this.turn;
    const address = add.resource("terraform_data", nameFor(target, "ahead"), {
      triggers_replace: [names, deployStampOf(target)],
      provisioner: provisioner(target, "bridge-ahead", { ...deployer, staying: this.staying, names }, whenUnable),
    });
    this.maker.describe("bridge-ahead", address);
    const notice = add.resource("terraform_data", nameFor(target, "notice"), {
      triggers_replace: names,
      provisioner: provisioner(target, "bridge-notice", {}, whenUnable, { connection: {} }),
    });
    this.maker.describe("bridge-notice", notice);
  }
}
