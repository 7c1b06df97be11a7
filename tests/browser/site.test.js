import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import axe from "axe-core";
import { MARKUP, awkwardProject, example, record, report, scratch } from "./support.js";
import { copiedLink, countOnceDone, inSight, open, pageTest, ready } from "./support.js";

const site = report("site", example, "--source-url", "https://host.example/{path}#n{line}");
const bundle = report("one.html", example, "--single-file");
const awkwardSources = awkwardProject();
const awkward = report("awkward-site", awkwardSources);
const awkwardBundle = report("awkward.html", awkwardSources, "--single-file");
const compared = report("compared", example, "--baseline", join(example, "remarks/main.opt.yaml"));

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
  assert.equal(await countOnceDone(page), "3 findings and 0 remarks");
  await page.selectOption("[name=sort]", "function");
  await page.reload();
  await countOnceDone(page);
  const contexts = await page.locator("#window .r > i").allTextContents();
  assert.deepEqual(
    contexts.map((name) => name.split("(")[0]),
    ["energy", "level_counts", "saturate"],
  );
  await page.selectOption("[name=code]", "external");
  assert.equal(await countOnceDone(page), "0 findings and 0 remarks");
  for (let step = 0; step < 6; step++) await page.goBack();
  await page.getByText(everything).waitFor();
  assert.equal(await page.inputValue("[name=kind]"), "");
});

pageTest("lines of every size come through the data whole", async (page) => {
  const lines = [1, 64, 65, 8300, 2 ** 31 + 1, 2 ** 32 - 1];
  const records = [...lines.map((line) => record("far.c", line, "f", "distant")), record("g.c", 2, "f", "distant")];
  await open(page, `${report("far-site", awkwardProject("far", records.join("")))}/explore.html?q=distant&sort=file`);
  await countOnceDone(page);
  const places = await page.locator("#window .r small a").allTextContents();
  assert.deepEqual(places, [...lines.map((line) => `far.c:${line}`), "g.c:2"]);
});

pageTest("only the rows in view are drawn, to the very last", async (page) => {
  await open(page, `${awkward}/explore.html?q=crowd`);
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
  assert.ok(contexts.length > 2 && contexts.every((name) => name.startsWith("level_audio")));
  await page.goBack();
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
  await page.waitForURL(/\?r=f3#L21$/);
  assert.match(await page.textContent(".r.chosen"), /bound is reloaded/);
  await page.keyboard.press("?");
  assert.ok(await page.isVisible("#help"));
  await page.keyboard.press("Escape");
  await page.keyboard.type("/u");
  assert.equal(await page.inputValue("[name=q]"), "u");
  await page.keyboard.press("Escape");
  for (const [key, target] of Object.entries({ "]": "main.cc", "[": "filters.h", u: "index" })) {
    await page.keyboard.press(key);
    await ready(page, `${site}/${target}.html`);
  }
  await page.keyboard.type("jf");
  await ready(page, /function\.html/);
});

pageTest("shift-click makes a range, and copying it copies only code", async (page) => {
  await open(page, `${site}/mix.cc.html`);
  await page.click("#L4 > a");
  await page.click("#L8 > a", { modifiers: ["Shift"] });
  await open(page, await copiedLink(page));
  assert.match(page.url(), /#L4-L8$/);
  assert.equal(await page.locator("#code [id].chosen").count(), 5);
  await page.evaluate(() => {
    const [first, last] = ["#L4 code", "#L8 code"].map((selector) => document.querySelector(selector));
    getSelection().setBaseAndExtent(first, 0, last, last.childNodes.length);
  });
  await page.keyboard.press("Control+c");
  const lines = readFileSync(join(example, "mix.cc"), "utf8").split("\n");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), lines.slice(3, 8).join("\n"));
});

for (const [kind, url] of [
  ["a folder", `${awkward}/`],
  ["one file", `${awkwardBundle}#`],
]) {
  pageTest(`in ${kind}, a line of a long file is forwarded to its part`, async (page) => {
    await page.goto(`${url}long.c.html#L4500`);
    await ready(page, /long\.c\.part3\.html#L4500$/);
    await inSight(page, "#L4500.chosen");
    await inSight(page, "#L4496");
    await page.click(".title [rel=prev]");
    await page.waitForSelector("#L2001");
  });

  pageTest(`in ${kind}, a link reveals a remark that is left out and filtered away`, async (page) => {
    await open(page, `${url}long.c.part3.html#L4100`);
    await page.click("#L4100 + .notes summary");
    await page.getByText("Show all 20000 in full").click();
    await page.getByText("Show more (19,900 left)").click();
    await page
      .getByText(/crowd 1975\d;/)
      .first()
      .click();
    const said = await page.textContent(".r.chosen");
    await open(page, (await copiedLink(page)).replace("?r=", "?kind=passed&r="));
    await inSight(page, ".r.chosen");
    assert.equal(await page.textContent(".r.chosen"), said);
  });
}

pageTest("a link to a remark outlives a build with other remarks", async (page) => {
  await open(page, `${awkward}/explore.html?q="crowd 77;"`);
  await countOnceDone(page);
  const href = await page.getAttribute("#window small a", "href");
  const rebuilt = report("rebuilt-site", awkwardProject("rebuilt", record("a.c", 1, "another", "new", 9e9)));
  await open(page, `${rebuilt}/${href}`);
  assert.match(await page.textContent(".r.chosen"), /crowd 77;/);
});

pageTest("one file has working links, search and Back", async (page) => {
  await open(page, bundle);
  await page.click(".card .where a");
  await inSight(page, "#L21.chosen");
  await ready(page);
  await page.click("text=Explore");
  await page.waitForSelector("#count[data-state=done]");
  await page.fill("[name=q]", "soften");
  assert.match(await countOnceDone(page), /^\d findings? and \d remarks$/);
  await page.goBack();
  await page.goBack();
  await inSight(page, "#L21.chosen");
});

pageTest("a function's page tells its calls, size and what was inlined into it", async (page) => {
  await open(page, `${site}/filters.h.html`);
  await page.hover("#L21 + .notes .r > i a");
  await page.getByText("Inlining and size").click();
  await ready(page, /function\.html/);
  // The number is only a shortcut.
  await open(page, page.url().replace(/n=\d+/, "n=0"));
  assert.match(
    await page.textContent("#details"),
    /Instructions\d+.*Not inlined at 1 call.*Inlined into it.*limit<int>/s,
  );
  await page.click(".tree summary");
  assert.match(await page.textContent(".tree .tree"), /clamp<int>.* at filters\.h:29/);
});

pageTest("markup in messages, symbols, paths and the URL stays text", async (page) => {
  const query = encodeURIComponent(MARKUP.split('"')[0]);
  await open(page, `${awkward}/explore.html?q=${query}&pass=&sort=${query}#${query}`);
  await countOnceDone(page);
  assert.equal(await page.textContent("#window .r > i"), `f${MARKUP}`);
  await page.click("#window small a");
  await ready(page, /#L1$/);
  await page.hover(".r.chosen [data-f]");
  assert.equal(await page.textContent("#name-card code"), `f${MARKUP}`);
  assert.ok((await page.textContent(".r.chosen")).includes(`said ${MARKUP}`));
  assert.equal(await page.locator("img").count(), 0);
  await page.click("#name-card a");
  await ready(page, /function/);
  assert.equal(await page.textContent("h1"), `f${MARKUP}`);
  for (const url of [`${awkward}/function.html?f=${query}&n=${query}`, `${awkwardBundle}#${query}?q=${query}`]) {
    await open(page, url);
    assert.equal(await page.locator("img").count(), 0);
  }
});

pageTest("the theme switch holds from page to page", async (page) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await open(page, `${site}/index.html`);
  const light = await background();
  await page.click("#theme", { clickCount: 2 });
  await open(page, `${site}/mix.cc.html`);
  assert.notEqual(await background(), light);
});

const PAGES = ["index.html", "filters.h.html#L21", "explore.html", "inlining.html", "explain.html", "hottest.html"];

for (const colorScheme of ["light", "dark"]) {
  const check = async (page) => {
    await open(page, `${site}/mix.cc.html`);
    const functionPage = await page.getAttribute("#L3 .chip", "href");
    for (const url of [...PAGES, functionPage].map((name) => `${site}/${name}`).concat(`${compared}/changes.html`)) {
      await open(page, url);
      await page.$$eval("details", (folds) => folds.forEach((fold) => (fold.open = true)));
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(
        serious.map(({ id, nodes }) => `${url} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
        [],
      );
    }
  };
  pageTest(`axe finds nothing serious in the ${colorScheme} theme`, check, { colorScheme });
}

pageTest(
  "at phone width no page scrolls sideways",
  async (page) => {
    for (const name of PAGES) {
      await open(page, `${site}/${name}`);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), name);
    }
  },
  { viewport: { width: 375, height: 700 } },
);

pageTest(
  "under Jenkins' policy and a URL prefix, pages are styled and their links work",
  async (page) => {
    const policy = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'";
    const types = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };
    const server = createServer((request, response) => {
      const name = new URL(request.url, "http://127.0.0.1").pathname.replace("/job/7/", "");
      response.writeHead(200, { "Content-Type": types[extname(name)], "Content-Security-Policy": policy });
      response.end(readFileSync(join(scratch, "site", name)));
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    try {
      await page.goto(`http://127.0.0.1:${server.address().port}/job/7/index.html`);
      await page.click(".card .where a");
      await page.waitForURL(/\/job\/7\/filters\.h\.html#L21$/);
      assert.equal(await page.$eval("#L21", (line) => getComputedStyle(line).backgroundColor), "rgb(255, 244, 199)");
      assert.ok(await page.isHidden("#filters"));
      await page.click("#L21 + .notes > details > summary");
      assert.ok(await page.locator("#L21 + .notes details .r").first().isVisible());
      await page.click("#L21 + .notes .r > i a");
      await page.waitForURL(/mix\.cc\.html#L3$/);
    } finally {
      // The page may still be asking for its icon, and a refusal would count as a fault.
      await page.close();
      server.close();
      server.closeAllConnections();
    }
  },
  // The policy exists to refuse the script, and says so.
  { allow: /script/i },
);
