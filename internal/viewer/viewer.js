// @ts-check
// Every page works without this script. It keeps a page up with its run, and opens all folds at once.
"use strict";

const pause = 2000;

/** @param {string} selector @returns {HTMLElement[]} */
const inMain = (selector) => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("main " + selector))];

/** @param {Document} page @returns {string} */
const versionOf = (page) => page.querySelector("meta[name=version]")?.getAttribute("content") ?? "";

/**
 * replace shows a newer page, and keeps the folds and the keyboard where they were.
 * @param {Document} page
 */
function replace(page) {
  const focusable = "a, button, summary, [tabindex]";
  const focused = inMain(`:is(${focusable})`).findIndex((element) => element === document.activeElement);
  const open = inMain("details").map((fold) => fold.hasAttribute("open"));

  // A form holds what the reader has typed or chosen.
  for (const field of inMain(":is(input, select)")) {
    const { name, value } = /** @type {HTMLInputElement} */ (field);
    const fresh = /** @type {HTMLInputElement | null} */ (page.querySelector(`main [name="${name}"]`));
    if (fresh) fresh.value = value;
  }

  document.querySelector("main")?.replaceChildren(...(page.querySelector("main")?.childNodes ?? []));
  document.title = page.title;
  inMain("details").forEach((fold, i) => fold.toggleAttribute("open", open[i] ?? false));
  inMain(`:is(${focusable})`)[focused]?.focus({ preventScroll: true });
}

/** @param {string} version */
async function follow(version) {
  const isTyping = document.activeElement?.matches("input, select");
  if (!document.hidden && !isTyping) {
    try {
      const answer = await fetch(location.href, { headers: { "If-None-Match": version } });
      if (answer.status === 200) {
        const page = new DOMParser().parseFromString(await answer.text(), "text/html");
        version = versionOf(page);
        replace(page);
      }
    } catch {
      document.getElementById("ended")?.removeAttribute("hidden");
      return;
    }
  }
  if (version) setTimeout(follow, pause, version);
}

if (versionOf(document)) setTimeout(follow, pause, versionOf(document));

for (const button of inMain("button.unfold")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const open = button.getAttribute("aria-pressed") !== "true";
    button.setAttribute("aria-pressed", String(open));
    for (const fold of inMain("details")) fold.toggleAttribute("open", open);
  });
}
