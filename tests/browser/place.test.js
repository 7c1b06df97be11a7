// The reader's place holds through Back, reload and shared links.
import assert from "node:assert/strict";
import { calls } from "./reports.js";
import { PHONE, back, copiedLink, countOnceDone, inSight, notice, open, pageTest } from "./support.js";
import { ready, reload, testBothForms, urlOf } from "./support.js";

function topOf(page, selector) {
  return page.$eval(selector, (element) => Math.round(element.getBoundingClientRect().top));
}

/** Playwright's own click may scroll first. */
async function clickInPlace(page, selector) {
  const { x, y, height } = await page.$eval(selector, (element) => element.getClientRects()[0].toJSON());
  await page.mouse.click(x + 8, y + height / 2);
}

/** Waits until the element is at that height in the window. */
function returnsTo(page, selector, top) {
  const isThere = ([wanted, at]) => Math.abs(document.querySelector(wanted)?.getBoundingClientRect().top - at) < 3;
  return page.waitForFunction(isThere, [selector, top]);
}

testBothForms("with a filter on, j goes on from the same row after a reload", calls, async (page, start) => {
  await open(page, `${start}calls.c.html?kind=missed`);
  await page.keyboard.type("jjjj");
  await reload(page);
  for (const line of [40, 50, 60]) {
    await ready(page, new RegExp(`#L${line}$`));
    await inSight(page, `#L${line} + .notes + .live .r.chosen`);
    await page.keyboard.press("j");
  }
});

testBothForms("Back and reload return to the same row of a source page", calls, async (page, start) => {
  await open(page, `${start}calls.c.html#L505`);
  await page.click("#L505 + .notes summary");
  await page.getByText(/^Show all \d+ in full$/).click();
  const row = "#L505 + .notes .full > .r:last-of-type";
  await page.locator(row).waitFor();
  await page.$eval(row, (element) => element.scrollIntoView({ block: "center" }));
  await inSight(page, row);
  const [said, top] = [await page.textContent(row), await topOf(page, row)];
  await clickInPlace(page, `${row} > div a`);
  await ready(page, /lib\.h\.html/);
  await back(page);
  await returnsTo(page, ".r.chosen", top);
  assert.equal(await page.textContent(".r.chosen"), said);

  // The reader scrolls on, and chooses nothing there.
  await ready(page, /r=r/);
  await page.keyboard.press("Shift");
  await page.$eval("#L1500", (line) => line.scrollIntoView({ block: "center" }));
  await page.waitForFunction(() => history.state?.line > 1400);
  const lineTop = await topOf(page, "#L1500");
  await reload(page);
  await returnsTo(page, "#L1500", lineTop);
});

testBothForms("Back, reload and a copied link return to the same row of Explore", calls, async (page, start) => {
  await open(page, `${start}explore.html?show=remarks&sort=file`);
  await page.$eval("#results", (list) => (list.scrollTop = 44 * 300));
  await page.locator("#window .r:first-child", { hasText: /calls\.c:1\d{3}/ }).waitFor();
  const row = "#window .r:nth-child(5)";
  const [said, top] = [await page.textContent(row), await topOf(page, row)];
  await clickInPlace(page, `${row} .place`);
  await ready(page, /calls\.c\.html/);
  await back(page);
  await returnsTo(page, "#window .chosen", top);
  await reload(page);
  await returnsTo(page, "#window .chosen", top);
  await open(page, await copiedLink(page));
  await inSight(page, "#window .chosen");
  assert.equal(await page.textContent("#window .chosen"), said);
});

testBothForms("Back returns to the same card of the overview, with its fold open", calls, async (page, start) => {
  await open(page, `${start}index.html`);
  await page.click(".card:nth-child(9) details:last-of-type > summary");
  const link = ".card:nth-child(9) details:last-of-type li a";
  await page.$eval(link, (element) => element.scrollIntoView({ block: "center" }));
  const top = await topOf(page, link);
  await clickInPlace(page, link);
  await ready(page, /\?r=/);
  await inSight(page, ".r.chosen");
  await back(page);
  await returnsTo(page, link, top);
});

pageTest(
  "on a phone, a shared row far under a tall line opens in view, below the file's name",
  async (page) => {
    await open(page, `${calls.folder}calls.c.html#L505`);
    await page.click("#L505 + .notes summary");
    await page.getByText(/^Show all \d+ in full$/).click();
    await page.click("#L505 + .notes .full > .r:last-of-type > b");
    await ready(page, /r=r/);
    const said = await page.textContent(".r.chosen");
    await open(page, await urlOf(page));
    await inSight(page, ".r.chosen");
    await inSight(page, "h1");
    assert.equal(await page.textContent(".r.chosen"), said);
  },
  { viewport: PHONE },
);

testBothForms("links keep the filters and drop the chosen row", calls, async (page, start) => {
  await open(page, `${start}calls.c.html?kind=missed&q=big#L1990`);
  await page.keyboard.press("j");
  await ready(page, /r=/);
  await page.click(".r.chosen > i a");
  await ready(page, /calls\.c\.html\?q=big&kind=missed#L1$/);
  assert.equal(await page.locator(".r.chosen").count(), 0);
  await page.click(".title [rel=next]");
  await ready(page, /part2\.html\?q=big&kind=missed$/);
  await page.waitForSelector("#code.filtered");
});

pageTest("one file keeps a # in a search, opens files at their top, and tells of an unknown page", async (page) => {
  const start = calls["one file"];
  await open(page, `${start}explore.html`);
  await page.fill("[name=q]", "{closure#1}");
  await ready(page, /closure%231/);
  await reload(page);
  assert.equal(await page.inputValue("[name=q]"), "{closure#1}");
  assert.equal(await countOnceDone(page), "0 findings and 1 remark");

  await open(page, `${start}lib.h.html%23L390`);
  await inSight(page, "#L390.chosen");
  await page.keyboard.type("[");
  await ready(page, /module\.c\.html$/);
  await page.keyboard.type("[");
  await ready(page, /calls\.c\.html$/);
  await inSight(page, "#L1");

  await open(page, `${start}gone.c.html#L5`);
  await notice(page, /no page called gone\.c\.html/);
});
