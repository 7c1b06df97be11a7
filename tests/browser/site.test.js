// Search, filters, keys and links.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  MARKUP,
  awkward,
  awkwardProject,
  blank,
  callsSources,
  example,
  listedFindings,
  record,
  report,
  site,
} from "./reports.js";
import { back, copiedLink, countOnceDone, inSight, open, pageTest, ready, reload, urlOf } from "./support.js";

pageTest("search finds functions by either name, files, passes and messages", async (page) => {
  await open(page, `${site}/index.html`);
  await page.keyboard.press("/");
  await page.keyboard.type("_Z6energy\n");
  await ready(page, /explore\.html\?q=_Z6energy/);
  const bySymbol = await countOnceDone(page);
  assert.match(await page.textContent("#window .r"), /floating-point/);
  await page.fill("[name=q]", "ENERGY(float");
  assert.equal(await countOnceDone(page), bySymbol);
  await page.fill("[name=q]", 'mix.cc loop-vectorize "cannot prove it is safe"');
  assert.equal(await countOnceDone(page), "0 findings and 1 remark");
});

pageTest("filters and order travel in the URL, and Back undoes them", async (page) => {
  await open(page, `${site}/explore.html`);
  const everything = await countOnceDone(page);
  for (const [name, value] of Object.entries({ kind: "missed", topic: "loop", show: "findings", heat: "10" })) {
    await page.selectOption(`[name=${name}]`, value);
  }
  const loops = listedFindings(example, "--topic", "loop", "--verdict", "missed,partial", "--min-hotness", "10%");
  assert.equal(await countOnceDone(page), `${loops.length} findings and 0 remarks`);
  await page.selectOption("[name=sort]", "function");
  await reload(page);
  await countOnceDone(page);
  const contexts = await page.locator("#window .r > i > :first-child").allTextContents();
  assert.deepEqual([...new Set(contexts.map((name) => name.split("(")[0]))], ["energy", "level_counts", "saturate"]);
  await page.selectOption("[name=code]", "external");
  assert.equal(await countOnceDone(page), "0 findings and 0 remarks");
  for (let step = 0; step < 6; step++) await back(page);
  await page.getByText(everything).waitFor();
  assert.equal(await page.inputValue("[name=kind]"), "");
});

pageTest("lines of every size come through the data whole", async (page) => {
  const lines = [1, 64, 65, 8300, 2 ** 31 + 1, 2 ** 32 - 1];
  const records = [...lines.map((line) => record("far.c", line, "f", "distant")), record("g.c", 2, "f", "distant")];
  await open(
    page,
    `${report("far-site", awkwardProject("far", records.join(""), 0))}/explore.html?q=distant&sort=file`,
  );
  await countOnceDone(page);
  const places = await page.locator("#window .place").allTextContents();
  assert.deepEqual(places, [...lines.map((line) => `far.c:${line}`), "g.c:2"]);
});

pageTest("only the rows in view are drawn, to the very last", async (page) => {
  await open(page, `${awkward.folder}explore.html?q=crowd`);
  assert.equal(await countOnceDone(page), "0 findings and 20,000 remarks");
  assert.ok((await page.locator("#window .r").count()) < 30);
  await page.keyboard.type("jj");
  assert.match(await page.textContent("#window .chosen"), /crowd 1999\d;/);
  await page.$eval("#results", (list) => (list.scrollTop = list.scrollHeight));
  await page.getByText("crowd 0;").waitFor();
});

pageTest("one inline context shows only what happened in that caller", async (page) => {
  await open(page, `${site}/filters.h.html`);
  const option = page.locator("[name=in] option", { hasText: "level_audio" });
  await page.selectOption("[name=in]", await option.getAttribute("value"));
  await page.waitForSelector("#code.filtered");
  const contexts = await page.locator("#code .r:visible > i").allTextContents();
  assert.ok(contexts.length > 2 && contexts.every((name) => /^(✓ )?level_audio/.test(name)));
  await back(page);
  await page.waitForSelector("#code:not(.filtered)");
});

pageTest("a row marks its column and its culprit, and the strip has marks", async (page) => {
  await open(page, `${site}/filters.h.html#L21`);
  await page.hover("#L21 + .notes .r > b");
  const marked = await page.evaluate(() => ["column", "culprit"].map((name) => [...CSS.highlights.get(name)].join()));
  assert.deepEqual(marked, ["for", "+"]);
  const hasPaint = ({ width, height }, strip = document.querySelector("#strip")) =>
    strip.getContext("2d").getImageData(0, 0, width, height).data.some(Boolean);
  assert.ok(await page.$eval("#strip", hasPaint));
  assert.equal(await page.getAttribute("#repository", "href"), "https://host.example/filters.h#n21");
});

pageTest("the keys", async (page) => {
  await open(page, `${site}/filters.h.html`);
  await page.keyboard.type("jjk");
  await ready(page, /\?r=[0-9a-f]{12}#L21$/);
  assert.match(await page.textContent(".r.chosen"), /bound is reloaded/);
  await page.keyboard.press("?");
  assert.ok(await page.isVisible("#help"));
  await page.keyboard.press("Escape");
  await page.keyboard.type("/u");
  assert.equal(await page.inputValue("[name=q]"), "u");
  await page.keyboard.press("Escape");
  for (const [key, target] of [
    ["]", /main.cc.html\?q=u$/],
    ["[", /filters.h.html\?q=u$/],
    ["u", /index.html$/],
  ]) {
    await page.keyboard.press(key);
    await ready(page, target);
  }
  await page.keyboard.type("jf");
  await ready(page, /function\.html/);
});

pageTest("shift-click makes a range, and copying it copies only code", async (page) => {
  await open(page, `${site}/mix.cc.html`);
  await page.click("#L4 > a");
  await page.click("#L8 > a", { modifiers: ["Shift"] });
  await open(page, await copiedLink(page));
  assert.match(await urlOf(page), /#L4-L8$/);
  assert.equal(await page.locator("#code [id].chosen").count(), 5);
  await page.evaluate(() => {
    const [first, last] = ["#L4 code", "#L8 code"].map((selector) => document.querySelector(selector));
    getSelection().setBaseAndExtent(first, 0, last, last.childNodes.length);
  });
  await page.keyboard.press("Control+c");
  const lines = readFileSync(join(example, "mix.cc"), "utf8").split("\n");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), lines.slice(3, 8).join("\n"));
});

for (const [kind, url] of Object.entries(awkward)) {
  pageTest(`a line of a long file is forwarded to its part: ${kind}`, async (page) => {
    await page.goto(blank);
    await page.goto(`${url}long.c.html#L4500`);
    await ready(page, /long\.c\.part3\.html#L4500$/);
    await inSight(page, "#L4500.chosen");
    await inSight(page, "#L4496");
    await page.click(".title [rel=prev]");
    await page.waitForSelector("#L2001");
  });

  pageTest(`a link reveals a remark that is left out and filtered away: ${kind}`, async (page) => {
    await open(page, `${url}long.c.part3.html#L4100`);
    await page.click("#L4100 + .notes summary");
    await page.getByText("Show all 19998 in full").click();
    await page.getByText("Show more (19,898 left)").click();
    await page
      .getByText(/crowd 1975\d;/)
      .first()
      .click();
    const said = await page.textContent(".r.chosen > div");
    await open(page, (await copiedLink(page)).replace("?r=", "?kind=passed&r="));
    await inSight(page, ".r.chosen");
    assert.equal(await page.textContent(".r.chosen > div"), `outside the filters${said}`);
  });
}

pageTest("a link to a remark outlives a build with other remarks", async (page) => {
  await open(page, `${awkward.folder}explore.html?q="crowd 77;"`);
  await countOnceDone(page);
  const href = await page.getAttribute("#window .place", "href");
  const rebuilt = report("rebuilt-site", awkwardProject("rebuilt", record("a.c", 1, "another", "new", 9e9), 300));
  await open(page, `${rebuilt}/${href}`);
  assert.match(await page.textContent(".r.chosen"), /crowd 77;/);
});

pageTest("one file has working links, search and Back", async (page) => {
  await open(page, report("one.html", example, "--single-file"));
  await page.click(".card .where a");
  await ready(page, /#L21$/);
  await inSight(page, "#L21.chosen");
  await page.click("nav >> text=Explore");
  await page.waitForSelector("#count[data-state=done]");
  await page.fill("[name=q]", "soften");
  assert.match(await countOnceDone(page), /^\d findings? .*and \d remarks$/);
  await back(page);
  await back(page);
  await inSight(page, "#L21.chosen");
});

pageTest("packed pages open at a shared line, with their data and their links", async (page) => {
  const packed = report("packed-site", callsSources, "--packed");
  await open(page, `${packed}/calls.c.html#L2300`);
  await ready(page, /part2\.html#L2300$/);
  await inSight(page, "#L2300.chosen");
  await page.click("#L2292 + .notes .r > div [data-f]");
  await ready(page, /lib\.h\.html#L259$/);
  // Left where it is, the pointer would open that name's note again.
  await page.mouse.move(0, 0);
  await back(page);
  await page.hover("#L2300 + .notes .r > i a");
  await page.getByText("Inlining and size").click();
  await ready(page, /function\.html/);
  assert.match(await page.textContent("h1"), /in_c/);
});

pageTest("a function's page tells its calls, size and what was inlined into it", async (page) => {
  await open(page, `${site}/filters.h.html`);
  await page.hover("#L21 + .notes .r > i a");
  await page.getByText("Inlining and size").click();
  await ready(page, /function\.html/);
  // The `n` is only a shortcut.
  await open(page, (await urlOf(page)).replace(/n=\w+/, "n=0"));
  assert.match(
    await page.textContent("#details"),
    /Instructions\d+.*Not inlined at 1 call.*Inlined into it.*limit<int>/s,
  );
  await page.click(".tree summary");
  assert.match(await page.textContent(".tree .tree"), /clamp<int>.* at filters\.h:29/);
});

pageTest("markup in messages, symbols, paths and the URL stays text", async (page) => {
  const query = encodeURIComponent(MARKUP.split('"')[0]);
  await open(page, `${awkward.folder}explore.html?q=${query}&pass=&sort=${query}#${query}`);
  await countOnceDone(page);
  assert.equal(await page.textContent("#window .r > i"), `f${MARKUP}`);
  await page.click("#window .place");
  await ready(page, /#L1$/);
  await page.hover(".r.chosen [data-f]");
  assert.equal(await page.textContent("#name-card code"), `f${MARKUP}`);
  assert.ok((await page.textContent(".r.chosen")).includes(`said ${MARKUP}`));
  assert.equal(await page.locator("img").count(), 0);
  await page.click("#name-card a");
  await ready(page, /function/);
  assert.equal(await page.textContent("h1"), `f${MARKUP}`);
  for (const url of [
    `${awkward.folder}function.html?f=${query}&n=${query}`,
    `${awkward["one file"]}${query}?q=${query}`,
  ]) {
    await open(page, url);
    assert.equal(await page.locator("img").count(), 0);
  }
});

// Firefox gives each local file a storage of its own.
pageTest(
  "the theme switch holds from page to page",
  async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await open(page, `${site}/index.html`);
    const light = await background();
    await page.click("#theme", { clickCount: 2 });
    await open(page, `${site}/mix.cc.html`);
    assert.notEqual(await background(), light);
    await page.click("#theme");
  },
  { only: "chromium" },
);
