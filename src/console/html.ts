import { maskPrivateUrls } from "../fission/events/private-urls";

/** Markup that is safe to send. Any other value that enters a page is escaped, and its private URLs are masked. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Content = Html | string | number | false | undefined | readonly Content[];

export function html(literals: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(String.raw({ raw: literals }, ...values.map(render)));
}

function render(content: Content): string {
  if (content === undefined || content === false) return "";
  if (content instanceof Html) return content.markup;
  if (typeof content === "object") return content.map(render).join("");
  return asTyped(maskPrivateUrls(String(content))).markup;
}

/** Escaped only, for a form's field, which must send again what the user wrote. */
export function asTyped(text: string): Html {
  return new Html(text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`));
}
