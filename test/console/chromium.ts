import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { chromium, type Browser } from "playwright-core";
import { packageFile } from "../../src/base/package-file";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

const run = promisify(execFile);

/** Launches the Chromium at CHROMIUM_PATH or on PATH, and installs one if there is none. */
export async function launchChromium(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM_PATH || findChromium() || (await installChromium());
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

function findChromium(): string | undefined {
  const folders = process.env.PATH?.split(path.delimiter) ?? [];
  const onPath = NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  return [...onPath, chromium.executablePath()].find((file) => existsSync(file));
}

async function installChromium(): Promise<string> {
  const debianPackage = async (): Promise<void> => {
    const options = { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" }, maxBuffer: Infinity };
    await run("apt-get", ["update"], options);
    await run("apt-get", ["install", "--yes", "--no-install-recommends", "chromium", "fonts-dejavu-core"], options);
  };
  const playwrightDownload = (): Promise<unknown> =>
    run(process.execPath, [packageFile("node_modules/playwright-core/cli.js"), "install", "--no-shell", "chromium"]);

  // Ubuntu has /etc/debian_version too, but its package is only a pointer to a snap.
  const isDebianRoot = process.getuid?.() === 0 && existsSync("/etc/debian_version") && !existsSync("/etc/lsb-release");
  const cause = await (isDebianRoot ? debianPackage() : playwrightDownload()).catch((error: unknown) => error);
  const installed = findChromium();
  if (installed) return installed;
  throw new Error("The console's tests need Chromium. Install it, or set CHROMIUM_PATH to Chromium or Chrome.", {
    cause,
  });
}
