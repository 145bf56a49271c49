/* eslint-disable @typescript-eslint/ban-ts-comment -- which line has an error depends on the user's project */
// The types of whichever framework is installed: a missing one adds no names, and of two the first wins.
// Import it only as a type. The directives are doc comments, since only those reach the .d.ts file.

/** @ts-ignore */
export * from "cdktf";
/** @ts-ignore */
export * from "cdktn";
