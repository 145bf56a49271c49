import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";

/** Where the commands keep their files, in a user's project. */
export const PROJECT_FOLDER = ".cdktf-fission";

/** The cluster, the output and the state of `dev`. */
export const DEV_FOLDER = path.join(PROJECT_FOLDER, "dev");

/** Makes a folder that only its owner can enter and that Git ignores, since it holds credentials and state. */
export async function makePrivateFolder(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await writeFile(path.join(directory, ".gitignore"), "*\n");
}
