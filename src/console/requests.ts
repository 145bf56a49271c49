/** What the console's handlers read from a request. */
import type { Request } from "express";
import type { TestForm } from "./test-request";

/** curl accepts anything, which means text. */
export function wantsHtml(request: Request): boolean {
  return request.accepts(["text", "html"]) === "html";
}

export function field(fields: unknown, name: string): string {
  const value = (fields as Record<string, unknown> | undefined)?.[name];
  return typeof value === "string" ? value : "";
}

export function testFormOf({ body }: Request): TestForm {
  const sent = (name: string): string => field(body, name);
  return { method: sent("method"), path: sent("path"), headers: sent("headers"), body: sent("body") };
}

/** The page that a button was pressed on, below the console's root. */
export function backOf({ query, body }: Request): string {
  return (field(query, "back") || field(body, "back")).replace(/^\/?/, "/");
}
