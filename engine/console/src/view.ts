// What the panel beside the graph shows. The part of the URL after # says which.
import { html } from "./dom";

export interface View {
  title: string;
  content: Node[];
  /** After each poll. */
  refresh?(): void;
}

export function linkTo(place: Record<string, string>): string {
  return `#${new URLSearchParams(place).toString()}`;
}

export function streamLink(uri: string, label = uri): HTMLAnchorElement {
  return html("a", { href: linkTo({ stream: uri }) }, label);
}

export function section(title: string, ...content: Node[]): HTMLElement {
  return html("section", {}, html("h3", {}, title), ...content);
}
