import { Option } from "commander";
import { FRAMEWORKS } from "../contracts/frameworks";

/** For the commands that write a project. */
export function frameworkOption(): Option {
  return new Option("--framework <name>", "CDKTF, or its fork CDK Terrain").choices(FRAMEWORKS).default("cdktf");
}
