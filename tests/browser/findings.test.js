// Pages, scripts and `optlens list` have one idea of a finding.
import assert from "node:assert/strict";
import { calls, callsProject, callsSources, compared, hot, listedFindings, report, site } from "./reports.js";
import { countOnceDone, inSight, notice, open, pageTest, ready, testBothForms, textsOf, urlOf } from "./support.js";

const openFindings = listedFindings(callsSources, "--verdict", "missed,partial");
const onTallLine = listedFindings(callsSources, "--at", "calls.c:505");

testBothForms("the overview, Files, Explore and the list count alike", calls, async (page, start) => {
  const related = openFindings.flatMap((finding) => finding.repeats).length;
  await open(page, `${start}index.html`);
  await page.getByText(`Explore all ${openFindings.length} open findings`).click();
  await ready(page, /explore/);
  assert.equal(
    await countOnceDone(page),
    `${openFindings.length} findings (with ${related} related places) and 0 remarks`,
  );
  const ids = await page.$$eval("#window .r", (rows) => rows.map((row) => row.dataset.k));
  assert.deepEqual(
    ids,
    openFindings.slice(0, ids.length).map(({ id }) => id),
  );

  const inFile = listedFindings(callsSources, "--verdict", "missed,partial", "--file", "^calls.c").length;
  await open(page, `${start}files.html`);
  await page
    .locator("tr", { hasText: "calls.c" })
    .getByRole("link", { name: String(inFile), exact: true })
    .click();
  await ready(page, /explore/);
  assert.match(await countOnceDone(page), new RegExp(`^${inFile} findings`));
});

pageTest("related places open alone, and misses that ran come before the rest", async (page) => {
  await open(page, `${calls.folder}index.html`);
  await page
    .getByText(/^\d+ related places$/)
    .first()
    .click();
  await page
    .getByText(/more, under Explore/)
    .first()
    .getByRole("link")
    .click();
  await ready(page, /related=/);
  const places = [openFindings[0], ...openFindings[0].repeats].map(({ file, line }) => `${file}:${line}`);
  assert.deepEqual(await textsOf(page, "#window .place"), places);
  assert.match(await page.textContent("[name=related] option:checked"), /^Related to module\.c:1189$/);

  await open(page, `${calls.folder}explore.html?show=places&q=big3`);
  const heats = (await textsOf(page, "#window .r > b")).map(parseFloat);
  assert.deepEqual(
    heats,
    heats.toSorted((a, b) => b - a),
  );
  await open(page, `${calls.folder}explore.html?q=calls.c:10+calls.c:12+calls.c:70`);
  const rows = await page.$$eval("#window .r", (rows) => rows.slice(0, 3).map((row) => row.className));
  assert.deepEqual(rows, ["r missed f", "r missed", "r missed f cold"]);
});

pageTest("a finding reads the same from the page and from the data", async (page) => {
  const findings = (selector) =>
    page.$$eval(selector, (rows) => rows.map((row) => `${row.dataset.k} ${row.className} ${row.textContent}`));
  for (const url of [`${site}/mix.cc.html`, `${compared}/filters.h.html`, `${hot.folder}hot.c.html`]) {
    await open(page, url);
    const [written, drawn] = [await findings(".notes > .f"), []];
    for (const [verdict, kind] of Object.entries({ open: "missed", done: "passed" })) {
      await page.selectOption("[name=verdict]", verdict);
      await page.waitForSelector(`#code.filtered:not(:has(.live .r:not(.${kind})))`);
      drawn.push(...(await findings(".live > .f")));
    }
    assert.ok(written.length > 0);
    assert.deepEqual(
      written.filter((row) => !drawn.includes(row)),
      [],
    );
  }
});

pageTest("filters keep findings with their advice, and search reads the advice", async (page) => {
  await open(page, `${site}/mix.cc.html`);
  await page.selectOption("[name=kind]", "missed");
  await page.selectOption("[name=topic]", "loop");
  await page.locator(".live .f:visible", { hasText: /floating-point.*Try:/ }).waitFor();
  await page.click("#clear");
  await page.fill("[name=q]", "rounding");
  await page.locator("#count", { hasText: /^1 finding and 0 remarks on this page/ }).waitFor();
  assert.match(await page.textContent(".live .f"), /rounding/);
});

pageTest("a line in full keeps its folded findings, and a chosen finding gets its advice", async (page) => {
  await open(page, `${calls.folder}calls.c.html#L505`);
  await page.click("#L505 + .notes summary");
  await page.getByText(/^Show all \d+ in full$/).click();
  await page.waitForSelector("#L505 + .notes .full .r");
  assert.equal(await page.locator("#L505 + .notes .f").count(), onTallLine.length);
  assert.equal(await page.locator("#L70 + .notes .advice").count(), 0);
  await page.click("#L70 + .notes .f > b");
  await page.waitForSelector("#L70 + .notes .advice");
});

testBothForms("a link from Explore marks that very finding", calls, async (page, start) => {
  await open(page, `${start}explore.html?q=calls.c:505&show=findings&kind=missed`);
  const links = await page.$$eval("#window .r", (rows) =>
    rows.map((row) => [row.dataset.k, row.querySelector(".place").href]),
  );
  assert.equal(links.length, 12);
  await open(page, links[0][1]);
  for (const [id, href] of links) {
    // An address that a reader pastes into a one-file report loads nothing. In a folder, the history does the same.
    await page.evaluate(
      (url) => (history.pushState(null, "", url), dispatchEvent(new PopStateEvent("popstate"))),
      href,
    );
    await inSight(page, `.r.chosen[data-k="${id}"]`);
  }
});

pageTest("a moved finding is followed, and what is gone is told", async (page) => {
  const edited = report("edited-site", callsProject("edited", { shift: 3, without: "tall0" }));
  const idOf = (callee) => onTallLine.find((finding) => finding.callee === callee).id;
  await open(page, `${edited}/calls.c.html?r=${idOf("tall5")}#L505`);
  await notice(page, /moved from line 505 to line 508/);
  assert.match(await page.textContent(".r.chosen"), /tall5 not inlined/);
  assert.match(await urlOf(page), /#L508$/);
  for (const [target, said] of [
    [`calls.c.html?r=${idOf("tall0")}#L505`, /not in this report any more/],
    ["calls.c.part2.html#L3000", /line 3000, which this file does not have/],
    [`explore.html?related=${idOf("tall0")}`, /not in this report any more/],
    ["explain.html#gone", /does not have any more/],
  ]) {
    await open(page, `${edited}/${target}`);
    await notice(page, said);
    assert.equal(await page.locator(".r.chosen").count(), 0);
  }
});
