// Contrast, roles and labels in both themes, and the layout of a phone.
import assert from "node:assert/strict";
import axe from "axe-core";
import { other } from "./changes.test.js";
import { calls, compared, hot, loops, site } from "./reports.js";
import { PHONE, inSight, open, pageTest } from "./support.js";

const PAGES = [
  `${site}/index.html`,
  `${site}/filters.h.html?kind=missed#L21`,
  `${site}/explore.html`,
  `${site}/explain.html`,
  `${site}/hottest.html`,
  `${compared}/changes.html`,
  `${other}changes.html`,
  `${hot.folder}index.html`,
  `${hot.folder}hot.part1.html`,
  `${hot.folder}inlining.html`,
  `${hot.folder}loops.part1.html`,
  `${hot.folder}hot.c.html?asm=#L5`,
  `${loops}/loops.c.html?asm=#L14`,
];

async function seriousFaults(theme) {
  document.documentElement.dataset.theme = theme;
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  // Only colours differ between the themes.
  const rules = theme === "dark" ? { runOnly: ["color-contrast"] } : {};
  const { violations } = await globalThis.axe.run({ preload: false, ...rules });
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.map(({ id, nodes }) => `${theme} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

pageTest(
  "axe finds nothing serious in either theme",
  async (page) => {
    await open(page, `${hot.folder}hot.c.html`);
    const functionPage = hot.folder + (await page.getAttribute(".chip", "data-href"));
    for (const url of [...PAGES, functionPage]) {
      await open(page, url);
      await page.keyboard.press("j");
      await page.evaluate(axe.source);
      for (const theme of ["light", "dark"]) assert.deepEqual(await page.evaluate(seriousFaults, theme), [], url);
    }
  },
  // It judges the markup and the colours, which are the same in every browser.
  { only: "chromium" },
);

pageTest(
  "on a phone a callee's name and its verdict each have the whole width",
  async (page) => {
    await open(page, `${hot.folder}inlining.html`);
    for (const cell of ["#table td:first-child", "#table td.prose"]) {
      assert.ok((await page.locator(cell).first().boundingBox()).width > 0.9 * PHONE.width, cell);
    }
  },
  { viewport: PHONE },
);

pageTest(
  "on a phone no page scrolls sideways, and a line and its code are both in sight",
  async (page) => {
    for (const url of [`${calls.folder}files.html`, ...PAGES]) {
      await open(page, url);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), url);
    }
    await inSight(page, "#L14");
    await inSight(page, ".op:has(.vector)");
  },
  { viewport: PHONE },
);
