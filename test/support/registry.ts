/** A package index and an npm registry with a few packages of the tests' own, for builders that reach no other. */
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { TarArchive } from "archiver";
import { afterAll, beforeAll } from "vitest";
import { zipOf } from "../local/fixture";
import { listenForFunctions } from "./counter";

const VERSIONS = ["1.0.0", "2.0.0"];

/** `tiny` needs `tinier`. Each has only a `VERSION`. */
function wheel(name: string, version: string): Promise<Buffer> {
  const info = `${name}-${version}.dist-info`;
  return zipOf({
    [`${name}.py`]: `VERSION = "${version}"`,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n${name === "tiny" ? "Requires-Dist: tinier\n" : ""}`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/RECORD`]: "",
  });
}

/** It reads its version from a file of its own, which no bundle could. */
async function tarball(name: string, version: string): Promise<Buffer> {
  const archive = new TarArchive({ gzip: true });
  archive.append(JSON.stringify({ name, version }), { name: "package/package.json" });
  archive.append('module.exports = JSON.parse(require("fs").readFileSync(__dirname + "/package.json")).version;', {
    name: "package/index.js",
  });
  return (await Promise.all([buffer(archive), archive.finalize()]))[0];
}

export function useRegistry(): { builderEnv: Record<string, string> } {
  let url = "";
  const answer = async (path: string): Promise<string | Buffer> => {
    const [, kind, name, file = ""] = path.split("/");
    const version = VERSIONS.find((each) => file.includes(each));
    if (version) return (kind === "simple" ? wheel : tarball)(name, version);
    if (kind === "simple")
      return VERSIONS.map((each) => `<a href="${name}-${each}-py3-none-any.whl">file</a>`).join("");
    const versions = VERSIONS.map((each) => [
      each,
      { name, version: each, dist: { tarball: `${url}/npm/${name}/${each}.tgz` } },
    ]);
    return JSON.stringify({ name, versions: Object.fromEntries(versions), "dist-tags": { latest: VERSIONS.at(-1) } });
  };
  const server = http.createServer(async (request, response) =>
    response.setHeader("content-type", "text/html").end(await answer(request.url!)),
  );
  const builderEnv: Record<string, string> = {
    NPM_CONFIG_AUDIT: "false",
    NPM_CONFIG_UPDATE_NOTIFIER: "false",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    PIP_NO_CACHE_DIR: "1",
  };
  beforeAll(async () => {
    url = await listenForFunctions(server);
    Object.assign(builderEnv, {
      NPM_CONFIG_REGISTRY: `${url}/npm/`,
      PIP_INDEX_URL: `${url}/simple/`,
      PIP_TRUSTED_HOST: new URL(url).host,
    });
  });
  afterAll(() => void server.close());
  return { builderEnv };
}
