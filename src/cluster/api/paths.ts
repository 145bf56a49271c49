import { UserError } from "../../base/user-error";
import type { ApiRequest } from "./api-server";
import { isObjectName, type ObjectKind, type ObjectRef, resourceOf } from "./objects";

/** The path of a collection, an object or its subresource, and the words for `verb` on it. */
export function requestFor(verb: string, kind: ObjectKind, ref: Partial<ObjectRef>, subresource?: string): ApiRequest {
  const { namespace, name } = ref;
  if (namespace !== undefined && !isObjectName(namespace)) {
    throw new UserError(`"${namespace}" is not a namespace name. Use lower-case letters, digits and hyphens.`);
  }
  const { apiVersion, plural } = resourceOf(kind);
  const group = apiVersion.split("/").at(-2);
  const segments = [namespace && `namespaces/${namespace}`, plural, name && encodeURIComponent(name), subresource];
  const resource = `${plural}${group ? `.${group}` : ""}${subresource ? `/${subresource}` : ""}`;
  return {
    path: [group ? "/apis" : "/api", apiVersion, ...segments].filter(Boolean).join("/"),
    action: `${verb} ${resource}${name ? ` "${name}"` : ""}${namespace ? ` in namespace "${namespace}"` : ""}`,
  };
}
