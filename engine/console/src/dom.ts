// Helpers that build the whole page from elements and text nodes, so that no text is ever parsed as markup.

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

/** Sets the text only if it differs, so that the user's selection in it survives. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function button(label: string, action: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const made = html("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

/** Sets the options, each a value and a label. The selected option stays selected if it is still there. */
export function setChoices(select: HTMLSelectElement, choices: [string, string][]): void {
  const chosen = select.selectedOptions[0]?.value;
  if (choices.length === select.length && choices.every(([value], i) => select.options[i]?.value === value)) return;
  setChildren(select, ...choices.map(([value, label]) => html("option", { value }, label)));
  select.selectedIndex = Math.max(
    choices.findIndex(([value]) => value === chosen),
    0,
  );
}

/** Returns a table in its own scrolling box, which the keyboard can scroll too. */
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

/** Returns a function that schedules `work` to run in 100 ms. All calls until then share that one run. */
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
