// Opens and closes the machine code beside a source page, and wires up its menus and keys.

/** @param {number} direction */
function stepThroughRuns(direction) {
  if (!shownListing || !isPaneOpen()) return;
  const [runs, from] = [runStarts(shownListing), shownListing.chosen() ?? -1];
  const next = direction > 0 ? (runs.find((at) => at > from) ?? runs[0]) : runs.findLast((at) => at < from);
  if (runs.length) shownListing.choose(next ?? runs[runs.length - 1], "replace");
}

/**
 * @param {HTMLElement | undefined} line
 * @param {boolean} [wantsLoop]
 * @returns {Promise<void>}
 */
async function openPaneAt(line, wantsLoop = false) {
  if (!line) return;
  changeChoice({ asm: "", loop: wantsLoop ? "" : null }, "push", line.id);
  await keepingInPlace(line, () => showSelection());
}

/**
 * The pane changes the width of the source, and so where its lines wrap.
 * @param {HTMLElement | undefined} line
 * @param {() => Promise<void>} change
 * @returns {Promise<void>}
 */
function keepingInPlace(line, change) {
  const top = line?.getBoundingClientRect().top ?? 0;
  const done = change();
  if (line) scrollBy(0, line.getBoundingClientRect().top - top);
  line?.scrollIntoView({ block: "nearest" });
  return done;
}

/** @returns {HTMLElement | undefined} */
function firstCodeLineInView() {
  const lines = all("#code [data-m]");
  const { top } = freeArea();
  return lines[partitionPoint(lines.length, (at) => lines[at].getBoundingClientRect().top < top)] ?? lines.at(-1);
}

/** @returns {Promise<void>} */
async function togglePane() {
  const [line, row] = [all("#code [id].chosen").find(isInView), all("#code .r.chosen")[0]];
  const hadFocus = byId("pane").contains(document.activeElement);
  if (isPaneOpen() || row || all("#code [data-m].chosen").length) {
    setParams(isPaneOpen() ? { asm: null, at: null, copy: null, loop: null, syntax: null } : { asm: "" }, "push");
    linkToRestOfRange(...(chosenLines() ?? [0, 0]));
    await keepingInPlace(row ?? line, updatePane);
  } else {
    await openPaneAt(firstCodeLineInView());
  }
  if (isPaneOpen()) shownListing?.element.focus({ preventScroll: true });
  else if (hadFocus) all("a", row ?? line ?? byId("filters"))[0]?.focus({ preventScroll: true });
}

/** @param {MouseEvent} event */
function onLineClick(event) {
  const line = eventTarget(event, "#code [data-m]");
  if (!line || eventTarget(event, "a")) return;
  // The margin is the line's own box. Its text opens nothing by itself, so that it can be selected in peace.
  const isOnMark = eventTarget(event, ".mark") !== null;
  if (isOnMark || event.target === line || (isPaneOpen() && getSelection()?.isCollapsed)) openPaneAt(line, isOnMark);
}

/**
 * @param {string} id A menu's.
 * @param {(value: string) => Record<string, string | null>} changesFor
 */
function watchPaneMenu(id, changesFor) {
  byId(id).addEventListener("change", ({ target }) => {
    setParams({ at: null, ...changesFor(/** @type {HTMLSelectElement} */ (target).value) }, "push");
    updatePane();
  });
}

function startPane() {
  const hasPane = document.getElementById("pane") !== null;
  walks.code = {
    items: () => all("#code [data-m]"),
    choose: openPaneAt,
    nextPage: neighbouringPage,
  };
  keyActions.a = hasPane ? togglePane : undefined;
  keyConditions.a = () => hasPane;
  if (!hasPane) return;
  watchPaneMenu("pane-body", (asm) => ({ asm, copy: null, loop: address().params.has("loop") ? "" : null }));
  watchPaneMenu("pane-copy", (value) => {
    const [copy, loop] = value.split(" ");
    return { copy: copy || null, loop: loop || null };
  });
  byId("show-code").addEventListener("click", togglePane);
  byId("pane-close").addEventListener("click", togglePane);
  byId("pane-previous").addEventListener("click", () => stepThroughRuns(-1));
  byId("pane-next").addEventListener("click", () => stepThroughRuns(1));
  byId("pane-syntax").addEventListener("click", () => {
    switchSyntax();
    updatePane();
  });
  byId("code").addEventListener("click", onLineClick);
  byId("code").addEventListener("mouseover", (event) => markInstructionsOf(eventTarget(event, "[data-m]")));
  byId("code").addEventListener("mouseleave", () => markInstructionsOf(null));
  keyActions[","] = () => step("code", -1);
  keyActions["."] = () => step("code", 1);
  keyActions.p = () => stepThroughRuns(-1);
  keyActions.n = () => stepThroughRuns(1);
  keyConditions.n = isPaneOpen;
  const closeNameCard = keyActions.Escape;
  keyActions.Escape = () => (isPaneOpen() && byId("name-card").hidden ? togglePane() : closeNameCard?.());
}
