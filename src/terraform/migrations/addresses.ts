/** Format 1 of the state has each resource at the address that CDKTF derives from its construct's path. */
import type { BlockOptions } from "../block";

/** For a block that format 1 had. */
export const MOVED_FROM_PATH: BlockOptions = {
  carriedBy: ({ terraformResourceType, pathId, friendlyUniqueId, address }) =>
    pathId === friendlyUniqueId ? {} : { moved: [{ from: `${terraformResourceType}.${pathId}`, to: address }] },
};

/** For `ignore_changes`, so that an object that has a fixed name from format 1 keeps it. */
export const GENERATED_NAME = "metadata[0].generate_name";
