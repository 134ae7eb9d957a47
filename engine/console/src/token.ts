// Asks the user for the daemon's token. It is kept for as long as the tab is open, and is never put in a URL.
import { html } from "./dom";

const STORED = "weir-token";
let asking: Promise<void> | undefined;

export function token(): string | null {
  return sessionStorage.getItem(STORED);
}

/** Shows the token dialog. All requests that are refused while it is open wait for that same dialog. */
export function askForToken(): Promise<void> {
  return (asking ??= new Promise((answered) => {
    const input = html("input", {
      type: "password",
      required: true,
      pattern: "[!-~]+",
      autocomplete: "off",
      autofocus: true,
    });
    const form = html(
      "form",
      {},
      html("p", { role: "alert" }, token() === null ? "This daemon needs a token." : "That token is wrong."),
      html("label", {}, "Token", input),
      html("button", {}, "Connect"),
    );
    const dialog = html("dialog", { "aria-label": "Token needed" }, form);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      sessionStorage.setItem(STORED, input.value);
      dialog.close();
    });
    dialog.addEventListener("close", () => {
      dialog.remove();
      asking = undefined;
      answered();
    });
    document.body.append(dialog);
    dialog.showModal();
  }));
}
