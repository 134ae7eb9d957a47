// The interface of the views that the panel shows, and links to them. The part of the URL after # selects the view.
import { html } from "./dom";

export interface View {
  title: string;
  content: Node[];
  /** Called after each poll of the daemon. */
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
