// The machine code beside the source, on a function's page, and under the index's findings.
import assert from "node:assert/strict";
import { hot as hotForms, loops, loopsProject, report } from "./reports.js";
import { back, copiedLink, inSight, open, pageTest, ready, reload, urlOf } from "./support.js";

const hot = hotForms.folder.slice(0, -1);
const arm = report("arm-site", loopsProject("clang-arm.o"));

async function paneTitle(page) {
  await page.waitForSelector("#pane[data-state=done]");
  return page.textContent("#pane-title");
}

async function textOf(page, selector) {
  return (await page.locator(selector).allTextContents()).join("\n");
}

pageTest("a click in the margin loads a line's code, and Back closes it", async (page) => {
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await open(page, `${loops}/loops.c.html`);
  assert.ok(!requests.some((url) => url.includes("data-code")));
  assert.equal(await page.textContent("#L14 .mark"), "vec 256");
  await page.click("#L14 .mark");
  assert.equal(await paneTitle(page), "Line 14");
  assert.match(await textOf(page, ".loop-name"), /Main loop of loops.c:14 · vector, 256 bits[^]*Remainder/);
  assert.match(await textOf(page, ".op.own.packed"), /vaddps ymm.*add, 8 floats at once/);
  await inSight(page, ".op:has(.vector)");
  await back(page);
  await page.waitForSelector("#pane", { state: "hidden" });
  await page.click("#L12", { position: { x: 90, y: 8 } });
  assert.equal(await paneTitle(page), "Line 12");
  assert.doesNotMatch(await textOf(page, ".op.own"), /jne/);
});

pageTest("keys open the code, walk through it, and close it", async (page) => {
  await open(page, `${hot}/hot.c.html#L4`);
  await page.keyboard.press("a");
  assert.equal(await paneTitle(page), "Line 4");
  await page.keyboard.press("n");
  const first = Number(await page.getAttribute(".op.own.current", "data-at"));
  await page.keyboard.press("ArrowDown");
  assert.equal(Number(await page.getAttribute(".op.current", "data-at")), first + 1);
  await page.keyboard.press(".");
  assert.equal(await paneTitle(page), "Line 5");
  assert.match(await textOf(page, ".op.own"), /mulss/);
  await page.keyboard.press("Escape");
  assert.ok(await page.isHidden("#pane"));
  assert.match(await urlOf(page), /hot\.c\.html#L5$/);
});

pageTest("pointing at a line marks its instructions, and the reverse", async (page) => {
  await open(page, `${hot}/hot.c.html?asm=#L4`);
  await page.hover("#L5 code");
  assert.match(await textOf(page, ".op.pointed"), /mulss/);
  assert.doesNotMatch(await textOf(page, ".op.pointed"), /jne/);
  await page.locator(".op", { hasText: "mulss" }).first().hover();
  assert.deepEqual(await page.$$eval("#code .pointed", (lines) => lines.map((line) => line.id)), ["L5", "L13"]);
  assert.match(await page.textContent("#pane-stack"), /^Multiply\. From often hot.c:13 → weigh hot.c:5$/);
  assert.match(await textOf(page, ".op > .w5"), /\d%/);
});

for (const [form, start] of Object.entries(hotForms)) {
  pageTest(`a link holds the context, the syntax and the instruction: ${form}`, async (page) => {
    await open(page, `${start}hot.c.html?asm=#L5`);
    assert.equal(await textOf(page, "#pane-body option"), "in often (1 of 2)\nin seldom (2 of 2)");
    await page.selectOption("#pane-body", { index: 1 });
    await paneTitle(page);
    await page.click("#pane-syntax");
    await page.locator(".op.own", { hasText: "mulss %xmm" }).last().locator(".offset").click();
    const [link, row] = [await copiedLink(page), await page.textContent(".op.current")];
    await page.evaluate(() => localStorage.clear());
    await open(page, link);
    assert.equal(await page.textContent(".op.current"), row);
    assert.match(await page.textContent("#pane-stack"), /From seldom/);
    await inSight(page, ".op.current");
  });
}

pageTest("a jump is followed, and Back returns to it", async (page) => {
  await open(page, `${loops}/loops.c.html?asm=#L14`);
  const jump = page.locator(".op .jump", { hasText: "↑" }).first();
  const target = (await jump.textContent()).slice(2);
  await jump.click();
  assert.equal(await page.textContent(".op.current .offset"), target);
  await back(page);
  await page.waitForSelector(".op.current .jump");
});

pageTest("a call leads to its function's page, which has all of its code", async (page) => {
  await open(page, `${hot}/hot.c.html?asm=#L19`);
  await page.click(".op.own a[data-f]");
  await ready(page, /function\.html/);
  assert.equal(await page.textContent("#name"), "often");
  const count = parseInt(await page.textContent("#machine-summary"));
  assert.equal(await page.locator("#machine .op").count(), count);
  assert.match(await textOf(page, ".op .origin"), /5 total \+= values/);
  await page.click("#machine-syntax");
  await page.getByText("%xmm0").first().waitFor();
  await page.evaluate(() => localStorage.clear());
  await page.locator(".origin a", { hasText: /^5$/ }).first().click();
  await ready(page, /hot\.c\.html\?asm=/);
  assert.equal(await paneTitle(page), "Line 5");
});

pageTest("a line without code, and a function that is gone, are told", async (page) => {
  await open(page, `${hot}/hot.c.html?asm=#L1`);
  assert.match(await page.textContent("#pane-summary"), /No instruction comes from here/);
  await open(page, `${hot}/hot.c.html?asm=0123456789&at=10#L5`);
  assert.match(await page.textContent("#pane-notice"), /has no code of this line/);
  assert.equal(await page.locator(".op.current").count(), 0);
});

pageTest("symbols stay text, and Arm has one syntax", async (page) => {
  await open(page, `${loops}/loops.c.html?asm=#L36`);
  assert.match(await textOf(page, ".op.own"), /call <hr>/);
  assert.equal(await page.locator("hr").count(), 0);
  await open(page, `${arm}/loops.c.html?asm=&syntax=att#L14`);
  assert.match(await textOf(page, ".op.packed"), /fadd v\d+\.4s/);
  assert.ok(await page.isHidden("#pane-syntax"));
});

pageTest("the index and the Loops page lead to the code", async (page) => {
  for (const [name, link, line] of [
    ["index.html", "Open it beside the source", "Line 4"],
    ["loops.part1.html", "Machine code", "Line 4"],
  ]) {
    await open(page, `${hot}/${name}`);
    await page.$$eval(".excerpt", (folds) => folds.forEach((fold) => (fold.open = true)));
    await page.getByRole("link", { name: link }).first().click();
    await ready(page, /hot\.c\.html\?asm=/);
    assert.equal(await paneTitle(page), line);
  }
});

pageTest("the code stays open through a filter, a link within the page, and a reload", async (page) => {
  await open(page, `${hot}/hot.c.html?asm=#L5`);
  await page.selectOption("[name=kind]", "missed");
  await page.click("#code .live .r > i a");
  await ready(page, /kind=missed.*asm=|asm=.*kind=missed/);
  const title = await paneTitle(page);
  await reload(page);
  assert.equal(await paneTitle(page), title);
  await back(page);
  await page.locator("#pane-title", { hasText: /Line [45]$/ }).waitFor();
  await inSight(page, ".r.chosen");
});
