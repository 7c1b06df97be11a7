// Keeps a form of filters and the URL's query the same. A filter counts only if the form has a field for it, and a
// field shows whatever value the URL gives, so no filter is ever hidden.

/** @type {() => unknown} */
let applyFilters = () => {};

/** @returns {(HTMLInputElement | HTMLSelectElement)[]} */
function filterFields() {
  return /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ (all("#filters [name]"));
}

/** @returns {string[]} The order of a list is a field too, but no filter. */
function filterNames() {
  return filterFields()
    .map((field) => field.name)
    .filter((name) => name !== "sort");
}

/** @returns {URLSearchParams} */
function activeFilters() {
  const { params } = address();
  const active = filterNames().filter((name) => params.get(name));
  return new URLSearchParams(active.map((name) => [name, params.get(name) ?? ""]));
}

/** @returns {boolean} */
function hasFilters() {
  return activeFilters().size > 0;
}

/** Shows the URL's filters in the form. Call it again after adding options. */
function showFilters() {
  const { params } = address();
  for (const field of filterFields()) {
    const value = params.get(field.name) ?? "";
    if (field instanceof HTMLSelectElement && ![...field.options].some((option) => option.value === value)) {
      field.append(make("option", { value }, field.dataset.unknown ?? value));
    }
    if (field.value !== value) field.value = value;
    field.classList.toggle("active", value !== "" && field.name !== "sort");
  }
  byId("clear").hidden = !hasFilters();
}

/**
 * @param {Record<string, string>} changes An empty value takes a filter off.
 * @param {"push" | "replace"} [how]
 */
function changeFilters(changes, how = "push") {
  const values = Object.entries(changes).map(([name, value]) => [name, value || null]);
  setParams(Object.fromEntries(values), how);
  withdrawNotice("address");
  showFilters();
  applyFilters();
}

/**
 * @param {string} name
 * @param {[value: string, label: string][]} options
 */
function offerOptions(name, options) {
  const select = all(`#filters [name=${name}]`)[0];
  select.replaceChildren(select.children[0]);
  for (const [value, label] of options) select.append(make("option", { value }, label));
  showFilters();
}

/** @param {Iterable<TypeInfo>} types */
function offerPasses(types) {
  const passes = [...new Set(Array.from(types, (type) => type.pass))].filter(Boolean).sort();
  offerOptions(
    "pass",
    passes.map((pass) => [pass, pass]),
  );
}

/**
 * Runs `apply` whenever the reader changes a filter.
 * @param {() => unknown} apply
 */
function watchFilters(apply) {
  const form = byId("filters");
  let isTyping = false;
  applyFilters = apply;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("focusout", () => (isTyping = false));
  form.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
    // One step of Back undoes a whole run of typing.
    changeFilters({ [target.name]: target.value }, isTyping && target.name === "q" ? "replace" : "push");
    isTyping = target.name === "q";
  });
  byId("clear").addEventListener("click", () => {
    changeFilters(Object.fromEntries(filterNames().map((name) => [name, ""])));
  });
  onAddressChange(() => {
    isTyping = false;
    showFilters();
  });
  showFilters();
}
