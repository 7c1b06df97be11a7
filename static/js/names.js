// A card for the function under the pointer or the focus: its full name, its page, and its context as a filter.

const CARD_DELAY = 350;

/**
 * @param {HTMLElement} card
 * @param {HTMLElement} link
 * @returns {Promise<void>}
 */
async function fillNameCard(card, link) {
  const id = await resolveFunction(link.dataset.f ?? "");
  if (id === undefined) return;
  await loadFunctions("names", [id]);
  const onlyThisContext = async () => {
    card.hidden = true;
    changeFilters({ in: briefs[id][1] });
    await offerPageFilters();
  };
  card.replaceChildren(
    make("code", {}, longNames[id][0] || briefs[id][0]),
    make("a", { href: functionPage(id) }, "Inlining and size"),
    root.dataset.page === "source" && link.closest("i") ? button("Only this context", onlyThisContext) : "",
  );
  card.hidden = !link.matches(":hover, :focus");
  const { left, bottom, top } = link.getBoundingClientRect();
  card.style.left = `${Math.max(0, Math.min(left, root.clientWidth - card.offsetWidth))}px`;
  card.style.top = `${bottom + card.offsetHeight > innerHeight ? top - card.offsetHeight : bottom}px`;
}

function startNameCards() {
  const card = make("div", { id: "name-card", hidden: "" });
  let timer = 0;
  all("main")[0].append(card);
  /** @param {Event} event */
  const follow = (event) => {
    clearTimeout(timer);
    if (eventTarget(event, "#name-card")) return;
    const link = eventTarget(event, "[data-f]");
    timer = setTimeout(() => (link ? fillNameCard(card, link) : (card.hidden = true)), CARD_DELAY);
  };
  document.addEventListener("mouseover", follow);
  document.addEventListener("focusin", follow);
  document.addEventListener("scroll", () => (card.hidden = true), true);
  keyActions.Escape = () => (card.hidden = true);
}
