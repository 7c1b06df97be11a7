// A link to code names the function, the copy and the loop, and says so when one of them is gone.
import assert from "node:assert/strict";
import { BUILD, Project, built } from "./built.js";
import { back, inSight, open, pageTest, ready, textsOf, urlOf } from "./support.js";

/** Of a row, where it has no link. */
const EDGE = { position: { x: 2, y: 4 } };

/** The function, the form of the marked loop if it is one, and the pane's notice. */
async function shown(page) {
  await page.waitForSelector("#pane[data-state=done]");
  return page.evaluate(() => ({
    function: /^in (\S+)/.exec(document.querySelector("#pane-body").selectedOptions[0].text)[1],
    loop:
      document.querySelector("#pane-summary").textContent.startsWith("The loop") &&
      (document.querySelector(".op.own .brackets .vector") ? "vector" : "scalar"),
    notice: document.querySelector("#pane-notice").textContent,
  }));
}

pageTest("every row of Loops leads to its own loop", async (page) => {
  await open(page, `${built}loops.part1.html`);
  const rows = await page.$$eval(".loops tbody tr", (rows) =>
    rows.map((row) => [
      row.querySelector(".to-code")?.href,
      row.querySelector("[data-f]").textContent,
      row.querySelector(".form").textContent,
    ]),
  );
  assert.deepEqual(new Set(rows.map(([, , form]) => form)), new Set(["scalar", "vector", "mixed", "gone"]));
  for (const [href, name, form] of rows) {
    await open(page, href);
    const loop = form === "mixed" ? "scalar" : form !== "gone" && form;
    assert.deepEqual(await shown(page), { function: name, loop, notice: "" }, href);
    assert.equal(await page.locator(".f.chosen").count(), 1);
    if (loop) await inSight(page, ".op.own");
  }
});

pageTest("the overview opens the loop that its card shows", async (page) => {
  await open(page, `${built}index.html`);
  const cards = await page.$$eval(".excerpt", (folds) =>
    folds.map((fold) => [fold.querySelector(".to-code").href, fold.querySelector(".offset").textContent]),
  );
  assert.ok(cards.length > 1);
  for (const [href, offset] of cards) {
    await open(page, href);
    assert.ok((await shown(page)).loop);
    assert.ok((await textsOf(page, ".op.own .offset")).includes(offset), href);
  }
});

pageTest("a chosen row opens its own code, and the menu has the other copy", async (page) => {
  await open(page, `${built}kernel.h.html`);
  await page.click("#L2 + .notes > .f.missed", EDGE);
  await page.keyboard.press("a");
  assert.equal((await shown(page)).loop, "scalar");

  await page.selectOption("[name=in]", { label: "both" });
  await page.click("#L2 + .notes + .live > .f", EDGE);
  assert.deepEqual(await shown(page), { function: "both", loop: "scalar", notice: "" });
  assert.match(await urlOf(page), /copy=c_9\.3&loop=\w+/);
  await page.selectOption("#pane-copy", { label: "vector loop, inlined at line 8:3" });
  assert.equal((await shown(page)).loop, "vector");

  await open(page, `${built}kernel.h.html?asm=&pass=loop-vectorize&q=chained+"not+vectorized"`);
  await page.click(".live summary");
  await page.locator(".live .r.missed:not(.f)").first().click(EDGE);
  assert.deepEqual(await shown(page), { function: "chained", loop: "scalar", notice: "" });
});

pageTest("a remark opens its own of two loops on one line", async (page) => {
  await open(page, `${built}second.c.html?asm=&topic=loop#L19`);
  await page.click("#L19 + .notes + .live summary");
  for (const [column, loop] of [
    [3, "vector"],
    [42, "scalar"],
  ]) {
    await page.locator(`#L19 + .notes + .live .r.passed:not(.f)[data-c="${column}"]`).first().click(EDGE);
    assert.deepEqual(await shown(page), { function: "two", loop, notice: "" });
  }
});

pageTest("the mark of a loop whose line has no instruction opens that loop", async (page) => {
  await open(page, `${built}first.c.html`);
  const offsets = [];
  for (const line of [15, 18]) {
    await page.click(`#L${line} .mark`);
    assert.deepEqual(await shown(page), { function: "search", loop: "scalar", notice: "" });
    offsets.push(await page.textContent(".op.own .offset"));
  }
  assert.notEqual(offsets[0], offsets[1]);
});

pageTest("Back from a call far down returns to it, and the listing keeps the focus", async (page) => {
  const hasFocus = () => page.waitForFunction(() => document.activeElement.matches(".listing"));
  await open(page, `${built}first.c.html?asm=#L38`);
  const call = page.locator(".op a[data-f]").nth(700);
  await call.scrollIntoViewIfNeeded();
  await call.click();
  await ready(page, /function\.html/);
  await back(page);
  await ready(page, /first\.c/);
  await inSight(page, ".op.current");
  await hasFocus();
  const at = Number(await page.getAttribute(".op.current", "data-at"));
  assert.ok(at > 1400);

  await page.keyboard.press("s");
  await page.locator(".op", { hasText: "%e" }).first().waitFor({ state: "attached" });
  await page.keyboard.press("ArrowDown");
  await inSight(page, `.op.current[data-at="${at + 1}"]`);
  await page.keyboard.press("s");
  await hasFocus();
});

pageTest("the Tab key reaches the listing before the source, and passes it in one step", async (page) => {
  await open(page, `${built}first.c.html?asm=#L38`);
  await page.focus("#pane .legend summary");
  await page.keyboard.press("Tab");
  assert.ok(await page.evaluate(() => document.activeElement.matches(".listing")));
  await page.keyboard.press("Tab");
  assert.ok(await page.evaluate(() => document.activeElement.matches("main :not(#pane *)")));
});

const edited = new Project("edited-code");
edited.edit("first.c", "  blend(in + 1, in, n);", "");
edited.edit("first.c", "void chained(float *values, int n) { blend(values + 1, values, n); }", "");
edited.edit("first.c", "x += next(x)", "x ^= next(x)");
edited.edit("second.c", "float sum", "\n\nfloat sum");
edited.run(BUILD);
const later = edited.report("site");

pageTest("a link whose function, copy or instruction is gone says so", async (page) => {
  const inLaterBuild = async (pattern) => {
    await shown(page);
    await open(page, (await urlOf(page)).replace(built, later));
    assert.match((await shown(page)).notice, pattern);
  };
  const chooseFunction = async (name) => {
    await open(page, `${built}kernel.h.html?asm=#L3`);
    const labels = await textsOf(page, "#pane-body option");
    await page.selectOption("#pane-body", { index: labels.findIndex((label) => label.startsWith(`in ${name}`)) });
    await shown(page);
  };
  await chooseFunction("apart");
  await inLaterBuild(/^$/);
  await chooseFunction("chained");
  await inLaterBuild(/function that this link names has no code/);
  await chooseFunction("both");
  await page.selectOption("#pane-copy", { label: "inlined at line 9:3" });
  await inLaterBuild(/copy has moved, or has no code/);
  await open(page, `${built}first.c.html?asm=#L38`);
  await page.locator(".op", { hasText: "add e" }).first().locator(".offset").click();
  await inLaterBuild(/instruction that this link names/);
  assert.equal(await page.locator(".op.current").count(), 0);
  await page.click("#L15 .mark");
  assert.equal((await shown(page)).notice, "");
});

pageTest("a link to a loop follows it to another line", async (page) => {
  await open(page, `${built}loops.part1.html`);
  const href = await page.locator("tr", { hasText: "second.c:8" }).locator(".to-code").getAttribute("href");
  await open(page, later + href);
  await ready(page, /#L10$/);
  assert.deepEqual(await shown(page), { function: "sum", loop: "scalar", notice: "" });
});

const shifted = new Project("shifted");
shifted.edit("first.c", "void apart", "\n\nvoid apart");
shifted.run(BUILD);
const shiftedSite = shifted.report("site");

pageTest("a link to a copy whose call has moved opens its row's copy, and says so", async (page) => {
  await open(page, `${built}kernel.h.html`);
  await page.click("#L2 + .notes > .f.missed", EDGE);
  await page.keyboard.press("a");
  const before = await shown(page);
  await open(page, (await urlOf(page)).replace(built, shiftedSite));
  const after = await shown(page);
  assert.deepEqual([after.function, after.loop], [before.function, "scalar"]);
  assert.match(after.notice, /has moved.*scalar loop/);
});

const cloned = new Project("cloned");
cloned.run("optlens build -- gcc -O3 -c clones.c");
const clones = cloned.report("site");

pageTest("menus tell clones apart, and namesakes of different files", async (page) => {
  await open(page, `${built}kernel.h.html?asm=#L6`);
  assert.deepEqual(await textsOf(page, "#pane-body option"), [
    "in helper of first.c:33 (1 of 2)",
    "in helper of second.c:3 (2 of 2)",
  ]);
  await open(page, `${clones}clones.c.html?asm=#L4`);
  assert.deepEqual(await textsOf(page, "#pane-body option"), [
    "in mode.constprop.0 (1 of 2)",
    "in mode.constprop.1 (2 of 2)",
  ]);
  const first = await page.textContent(".listing");
  await page.selectOption("#pane-body", { index: 1 });
  await shown(page);
  await open(page, await urlOf(page));
  assert.equal((await shown(page)).function, "mode.constprop.1");
  assert.notEqual(await page.textContent(".listing"), first);
});

pageTest("a function's page has the call that led there", async (page) => {
  for (const [start, callee, place] of [
    [`${built}first.c.html?asm=#L31`, "memcpy", "first.c:31"],
    [`${clones}clones.c.html?asm=#L11`, "mode.constprop.1", "clones.c:11"],
  ]) {
    await open(page, start);
    await page.locator(".op a[data-f]", { hasText: callee }).click();
    await ready(page, /function\.html/);
    assert.match(await page.textContent("#facts"), /calls remain/);
    assert.ok((await textsOf(page, "#calls .r small")).includes(place));
  }
});

pageTest("a constant shows as its value", async (page) => {
  await open(page, `${built}kernel.h.html?asm=#L3`);
  assert.match(await page.textContent(".listing"), /\[=(4 × )?1\.5\]/);
});

pageTest(
  "a phone on its side has room for a dozen instructions beside the line",
  async (page) => {
    await open(page, `${built}first.c.html?asm=#L38`);
    const { height } = await page.locator("#pane .listing").boundingBox();
    assert.ok(height >= 12 * 19, String(height));
    await inSight(page, "#L38");
  },
  { viewport: { width: 740, height: 360 } },
);
