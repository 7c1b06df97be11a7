// The keyboard. A key with no action here presses the link or button that names it in `data-key`.

/** @type {Record<string, (() => unknown) | undefined>} */
const keyActions = {
  "/": () => all("input[name=q]")[0]?.focus(),
  u: () => go(parseAddress("index.html")),
  j: () => step("rows", 1),
  k: () => step("rows", -1),
  c: copyItemLink,
  f: () => withChosenItem(functionOfItem, "This row names no function."),
  a: () => withChosenItem(codeOfItem, "This row has no machine code."),
};

const FUNCTION_LINKS = "[data-f], a[href*='function.html']";

/** @type {Record<string, (() => boolean) | undefined>} For a key that some pages have no use for, whether this has. */
const keyConditions = {
  u: () => root.dataset.page !== "index",
  j: () => listItems().length > 0 || all(".pager").length > 0,
  f: () => listItems().some((item) => item.querySelector(FUNCTION_LINKS)),
  a: () => all(".to-code").length > 0,
};

/**
 * @param {string} key
 * @returns {(() => unknown) | undefined}
 */
function actionOf(key) {
  const control = all("[data-key]").find((element) => element.dataset.key === key && !element.closest("[hidden]"));
  return keyActions[key] ?? (control && (() => control.click()));
}

/** Leaves each key out of the help that would do nothing here. */
function fitHelpToPage() {
  for (const term of all("#help dt")) {
    const keys = all("kbd", term).map((key) => {
      key.hidden = !actionOf(key.textContent ?? "");
      return key.textContent ?? "";
    });
    const isOfUse = keys.some(actionOf) && keys.every((key) => keyConditions[key]?.() ?? true);
    term.hidden = !isOfUse;
    term.nextElementSibling?.toggleAttribute("hidden", !isOfUse);
  }
}

/** @returns {HTMLElement | undefined} Explore draws its chosen row in the list only while that is in view. */
function chosenItem() {
  return all("#detail:not([hidden]) .r")[0] ?? listItems().find((item) => item.matches(".chosen"));
}

/**
 * @param {(item: HTMLElement) => Promise<Address | undefined> | Address | undefined} targetIn
 * @param {string} absence
 * @returns {Promise<void>}
 */
async function withChosenItem(targetIn, absence) {
  const item = all("[data-f]:focus")[0]?.parentElement ?? chosenItem();
  const target = item && (await targetIn(item));
  if (target) go(target);
  else toast(item ? absence : "Choose a row first, with j or k.");
}

/**
 * @param {HTMLElement} item
 * @returns {Promise<Address | undefined>}
 */
async function functionOfItem(item) {
  const selectors = ["[data-f]:focus", ":scope > i [data-f], .where [data-f]", FUNCTION_LINKS];
  const [link] = selectors.flatMap((selector) => all(selector, item));
  if (!link?.dataset.f) return link && targetOf(link);
  const id = await resolveFunction(link.dataset.f);
  return id === undefined ? undefined : functionAddress(id);
}

/**
 * @param {HTMLElement} item
 * @returns {Address | undefined}
 */
function codeOfItem(item) {
  const [link, place] = [all(".to-code", item)[0], placeLinkOf(item)];
  if (link) return targetOf(link);
  const target = place && targetOf(place);
  target?.params.set("asm", "");
  return target?.fragment ? target : undefined;
}

/** @returns {Promise<void>} A row of a list has no address of its own, so this copies that of its place. */
function copyItemLink() {
  const item = chosenItem();
  const link = item && placeLinkOf(item);
  const target = link ? targetOf(link) : item?.id && { ...address(), fragment: item.id };
  return copyLink(target ? new URL(siteLink(spell(target)), location.href).href : undefined);
}

function startKeys() {
  const useKeys = /** @type {HTMLInputElement} */ (byId("use-keys"));
  useKeys.checked = saved.get("keys") !== "off";
  useKeys.addEventListener("change", () => saved.set("keys", useKeys.checked ? "on" : "off"));
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  byId("show-help").addEventListener("click", () => {
    fitHelpToPage();
    help.showModal();
  });

  document.addEventListener("keydown", (event) => {
    const field = eventTarget(event, "input, select");
    if (field && !help.open && event.key === "Escape") {
      event.preventDefault();
      field.blur();
    }
    // Many layouts type brackets with AltGr, which also reports Ctrl and Alt.
    const hasModifier = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (field || hasModifier || help.open || !useKeys.checked) return;
    const action = actionOf(event.key);
    if (action) event.preventDefault();
    action?.();
  });
}
