/** Runs before each test file. A hook in any other module would hold only for the first file of a worker. */
import { afterAll } from "vitest";
import { removeFolders } from "./files";
import { stopResidentProviders } from "./resident-providers";

afterAll(removeFolders);
afterAll(stopResidentProviders);
