/** Who makes a release, and from which commit. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";

export const UNKNOWN_DEPLOYER = "unknown";

/** As the API server knows the credential. Anyone may ask that. */
export async function deployerOf({ server }: Cluster): Promise<string> {
  const review = await server
    .json<{ status: { userInfo: { username?: string } } }>({
      method: "POST",
      path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
      body: {},
      isIdempotent: true,
      action: "review their own identity",
    })
    .catch(ignoring("forbidden", "not-found", "no-fission"));
  return review?.status.userInfo.username ?? UNKNOWN_DEPLOYER;
}

/** Of the repository around the working directory. A pipeline may apply a stack's folder outside one. */
export async function commitHere(): Promise<string | undefined> {
  const describe = ["describe", "--always", "--dirty", "--abbrev=64", "--exclude=*"];
  const found = await promisify(execFile)("git", describe, { timeout: 10_000 }).catch(() => undefined);
  return found?.stdout.trim() || process.env.GITHUB_SHA || process.env.CI_COMMIT_SHA || undefined;
}
