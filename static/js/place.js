// The reader's place. The address says what a page shows. Its entry in the history also remembers how far the page
// was scrolled and which folds were open, so that Back and reload return to the same spot. Browsers cannot do this
// by themselves for what scripts draw later.

/**
 * @typedef {object} Place
 * @property {number} [pageSize] A place means nothing once another build has given the page other rows.
 * @property {number} top How far the page is scrolled; on a source page, where `line` or `row` is in the window.
 * @property {number[][]} folds For each open fold, its position or line, and how many rows scripts drew in it.
 * @property {number} [line]
 * @property {[line: number, handle: string, isInView: boolean]} [row] The chosen row of a source page.
 * @property {number} [item] The position of the chosen item of a list.
 * @property {ListingPlace} [listing] Of the machine code.
 * @property {number} [shown] The length of the longest list that is drawn in steps.
 */

const REMEMBER_DELAY = 120;
const MOST_SETTLING_FRAMES = 20;

/** @type {() => Place} Source pages and Explore have their own. */
let describePlace = describeListPlace;
let rememberTimer = 0;
/** The number of elements that the page was written with. */
let pageSize = 0;
/** While a page is on its way to a place, where it happens to be is not worth remembering. */
let arrivals = 0;
/** Counts whatever should stop the page from scrolling by itself. */
let interruptions = 0;

function rememberPlace() {
  clearTimeout(rememberTimer);
  if (arrivals === 0 && !isLeaving)
    writeHistory({ ...describePlace(), listing: shownListing?.describePlace(), pageSize }, "replace");
}

function rememberPlaceSoon() {
  clearTimeout(rememberTimer);
  rememberTimer = setTimeout(rememberPlace, REMEMBER_DELAY);
}

/**
 * Runs `show` now and after each change of the address, with the place that the reader had there, if any.
 * @param {(place: Place | undefined) => Promise<unknown>} show
 * @returns {Promise<void>}
 */
function followAddressWith(show) {
  const arrive = async () => {
    interruptions++;
    arrivals++;
    try {
      /** @type {Place | undefined} */
      const place = history.state?.pageSize === pageSize ? history.state : undefined;
      await show(place);
      if (place?.listing && arrivals === 1) shownListing?.returnTo(place.listing);
    } finally {
      arrivals--;
    }
    rememberPlaceSoon();
  };
  onAddressChange(arrive);
  return arrive();
}

/**
 * Puts an element at a height in the window. Blocks of lines have only a guessed size until they come into sight,
 * so this goes on in the next frames until nothing moves any more.
 * @param {Element} element
 * @param {() => number} wantedTop
 */
function holdAt(element, wantedTop) {
  const turn = ++interruptions;
  let [frames, stillFrames] = [0, 0];
  const align = () => {
    if (turn !== interruptions || !element.isConnected) return;
    const distance = element.getBoundingClientRect().top - wantedTop();
    if (Math.abs(distance) >= 1) scrollBy(0, distance);
    stillFrames = Math.abs(distance) < 1 ? stillFrames + 1 : 0;
    if (stillFrames < 3 && ++frames < MOST_SETTLING_FRAMES) requestAnimationFrame(align);
  };
  align();
}

/** @returns {Place} */
function describeListPlace() {
  return {
    top: scrollY,
    folds: all("main details").flatMap((fold, position) => (fold.matches("[open]") ? [[position]] : [])),
    item: listItems().findIndex((item) => item.matches(".chosen")),
    shown: Math.max(0, ...all("[data-shown]").map((list) => Number(list.dataset.shown))),
  };
}

/**
 * For every page but source pages and Explore.
 * @param {Place | undefined} place
 * @returns {Promise<void>}
 */
async function returnToListPlace(place) {
  if (place) {
    const wanted = new Set(place.folds.map(([position]) => position));
    // Opening a fold can draw more of them, so the collection must be a live one.
    const folds = all("main")[0].getElementsByTagName("details");
    for (let position = 0; position < folds.length; position++) {
      if (wanted.has(position)) await openFold(folds[position]);
      else folds[position].open = false;
    }
    const item = listItems()[place.item ?? -1];
    if (item) chooseListItem(item);
    scrollTo(0, place.top);
    return;
  }
  const { fragment } = address();
  const target = document.getElementById(fragment);
  if (target) target.scrollIntoView();
  else scrollTo(0, 0);
  if (fragment && !target) notify("address", "The link names a part that this page does not have any more.");
}

function watchPlace() {
  pageSize = all("main")[0].getElementsByTagName("*").length;
  history.scrollRestoration = "manual";
  for (const name of ["scroll", "toggle", "click", "keyup"]) addEventListener(name, rememberPlaceSoon, true);
  addEventListener("popstate", () => clearTimeout(rememberTimer));
  addEventListener("beforeunload", rememberPlace);
  for (const name of ["wheel", "touchstart", "pointerdown", "keydown"]) {
    addEventListener(name, () => interruptions++, { capture: true, passive: true });
  }
}
