// Keeps a form of filters and the URL's query the same.

/** @returns {(HTMLInputElement | HTMLSelectElement)[]} */
function filterFields() {
  return /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ (all("#filters [name]"));
}

/** Shows the URL's filters in the form. Call it again after adding options. */
function showFilters() {
  const { params } = address();
  for (const field of filterFields()) {
    const value = params.get(field.name) ?? "";
    const isOffered = !(field instanceof HTMLSelectElement) || [...field.options].some((one) => one.value === value);
    if (isOffered && field.value !== value) field.value = value;
  }
}

/** @returns {boolean} */
function hasFilters() {
  const { params } = address();
  return filterFields().some((field) => params.get(field.name));
}

/**
 * @param {string} name
 * @param {string} value
 * @param {"push" | "replace"} how
 */
function setFilter(name, value, how) {
  const { params } = address();
  params.delete("r");
  if (value) params.set(name, value);
  else params.delete(name);
  setAddress({ params }, how);
}

/**
 * @param {string} name
 * @param {[value: string, label: string][]} options
 */
function offerOptions(name, options) {
  const select = all(`#filters [name=${name}]`)[0];
  select.replaceChildren(select.children[0], ...options.map(([value, label]) => make("option", { value }, label)));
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
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("focusout", () => (isTyping = false));
  form.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
    // One step of Back undoes a whole run of typing.
    setFilter(target.name, target.value, isTyping && target.name === "q" ? "replace" : "push");
    isTyping = target.name === "q";
    apply();
  });
  onAddressChange(() => {
    isTyping = false;
    showFilters();
  });
  showFilters();
}
