/** What people write because another tool reads it so, and Fission admits and reads in another way. */

/** Flask's, Django's, Starlette's and ASP.NET's types of variable. */
const PATTERNS: Readonly<Record<string, string>> = {
  ...{ int: ":[0-9]+", long: ":[0-9]+", float: ":[0-9.]+", path: ":.+", uuid: ":[0-9a-f-]+", guid: ":[0-9a-f-]+" },
  ...{ str: "", string: "", slug: "" },
};
const TYPES = Object.keys(PATTERNS).join("|");

function inFissionsSyntax(path: string): string {
  const typed = (name: string, type: string = ""): string => `{${name}${PATTERNS[type] ?? ""}}`;
  const rewrite = (text: string): string =>
    text
      .replace(/(?<=\/):([A-Za-z_]\w*)/g, "{$1}")
      .replace(/<(?:(\w+):)?([A-Za-z_]\w*)>/g, (_, type: string | undefined, name: string) => typed(name, type))
      .replace(/(?<=\/)\[+(\.\.\.)?([A-Za-z_]\w*)\]+(?=\/|$)/g, (_, rest: string | undefined, name: string) =>
        typed(name, rest && "path"),
      )
      .replace(/\*+([A-Za-z_]\w*)?(?=\/?$)/, (_, name: string = "rest") => typed(name, "path"))
      .replace(/\*+/g, "{any}");
  // What is in braces is a pattern, and may hold any of these signs.
  return path.replace(/\{(?:[^{}]|\{[^{}]*\})*\}|[^{]+/g, (part) => {
    const [, name, type] = new RegExp(`^\\{(\\w+):(${TYPES})\\}$`).exec(part) ?? [];
    return name ? typed(name, type) : part.startsWith("{") ? part : rewrite(part);
  });
}

export function routeMistake(path: string): string | undefined {
  const right = inFissionsSyntax(path);
  if (right === path) return undefined;
  const prefix = /^(.+?)\/?\*+\w*\/?$/.exec(path)?.[1];
  const form = prefix && prefix !== "/" ? `{ prefix: "${inFissionsSyntax(prefix)}" }` : `"${right}"`;
  return `Fission takes the signs in "${path}" as plain text, so the calls that are meant get 404. Write ${form}.`;
}

/** Quartz and AWS count weekdays from Sunday as 1. */
function fromSundayAsOne(weekdays: string): string {
  return weekdays.replace(/(?<![/\d])\d+/g, (day) => String(Number(day) - 1));
}

export function cronMistake(cron: string): string | undefined {
  const [, zone = "", expression = ""] = /^((?:CRON_)?TZ=\S+ +)?(?:cron\()?(.*?)\)?$/s.exec(cron) ?? [];
  const fields = expression.trim().split(/\s+/);
  const rewritten = (kept: string[]): string =>
    zone + [...kept.slice(0, -1), fromSundayAsOne(kept.at(-1)!)].join(" ").replaceAll("?", "*");
  if (fields.length !== 6) return undefined;
  // One of the two fields for days must be "?" there, and that tells the dialects apart.
  if (fields[2] === "?" || fields[4] === "?")
    return `Fission reads the first of six fields as seconds, and has no year. For what AWS means by "${cron}", write "${rewritten(fields.slice(0, 5))}".`;
  if (fields[3] === "?" && rewritten(fields) !== zone + fields.join(" ").replaceAll("?", "*"))
    return `Fission counts weekdays from Sunday as 0. For what Quartz means by "${cron}", write "${rewritten(fields)}", or use names such as MON.`;
  return undefined;
}

/** The names of Terraform's repeated blocks, which Kubernetes has in the plural. */
const BLOCKS = ["container", "init_container", "volume", "volume_mount", "toleration", "topology_spread_constraint"];
/** Under these, the keys are the user's own. */
const MAPS = /^(node_?selector|(match_?)?labels|annotations|limits|requests|volume_?attributes|options)$/i;

function foreignKeys(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const right = `${key}${BLOCKS.includes(key) ? "s" : ""}`.replace(/_([a-z])/g, (_, letter: string) =>
      letter.toUpperCase(),
    );
    return [...(right === key ? [] : [`${right} for ${key}`]), ...(MAPS.test(key) ? [] : foreignKeys(item))];
  });
}

export function podSpecMistake(
  podSpec: Readonly<Record<string, unknown>>,
  environmentName: string,
): string | undefined {
  const wrapper = ["spec", "template"].find((key) => key in podSpec);
  if (wrapper)
    return `podSpec has "${wrapper}", which no pod's spec has. Write what is inside the pod's spec, as in { nodeSelector: {...} }.`;
  const keys = [...new Set(foreignKeys(podSpec))];
  if (keys.length > 0) return `podSpec takes Kubernetes' keys, and not Terraform's. Write ${keys.join(", ")}.`;
  const containers = Array.isArray(podSpec.containers)
    ? (podSpec.containers as ({ name?: string; image?: string } | null)[])
    : [];
  const stray = containers.find(
    (each) => each?.name && !each.image && ![environmentName, "fetcher"].includes(each.name),
  );
  return stray
    ? `Fission adds the container "${stray.name}" beside the runtime's, and it has no image. To change the runtime's, leave the name out.`
    : undefined;
}
