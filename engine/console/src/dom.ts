// All the page is built here, from elements and text nodes, so no text is ever taken for markup.

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | boolean | undefined>;

function fill<Made extends Element>(element: Made, attributes: Attributes, children: Child[]): Made {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  setChildren(element, ...children);
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function setChildren(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

/** Leaves the same text alone, so that a selection in it lasts. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function button(label: string, action: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const made = html("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

/** Each choice is its value and its label. What was chosen stays so, if it can. */
export function setChoices(select: HTMLSelectElement, choices: [string, string][]): void {
  const chosen = select.selectedOptions[0]?.value;
  if (choices.length === select.length && choices.every(([value], i) => select.options[i]?.value === value)) return;
  setChildren(select, ...choices.map(([value, label]) => html("option", { value }, label)));
  select.selectedIndex = Math.max(
    choices.findIndex(([value]) => value === chosen),
    0,
  );
}

/** It scrolls by itself, also from the keyboard. */
export function grid(label: string, head: Child[], body: HTMLTableSectionElement): HTMLElement {
  const names = html(
    "tr",
    {},
    ...head.map((name) => (name instanceof HTMLTableCellElement ? name : html("th", {}, name))),
  );
  return html(
    "div",
    { class: "grid", tabindex: "0" },
    html("table", { "aria-label": label }, html("thead", {}, names), body),
  );
}

/** Gives a function that has `work` done soon, and once for all the calls until then. */
export function soon(work: () => void, signal: AbortSignal): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      if (!signal.aborted) work();
    }, 100);
  };
}
