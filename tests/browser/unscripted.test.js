// The site from a server under Jenkins' policy, which blocks scripts, and under a prefix.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { blank, callsSources, listedFindings, scratch } from "./reports.js";
import { pageTest, textsOf } from "./support.js";

const POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'";
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };

function jenkinsTest(name, body, allow = /script/i) {
  const withServer = async (page) => {
    const server = createServer((request, response) => {
      const name = new URL(request.url, "http://127.0.0.1").pathname.replace("/job/7/", "");
      if (!TYPES[extname(name)]) return response.writeHead(204).end();
      response.writeHead(200, { "Content-Type": TYPES[extname(name)], "Content-Security-Policy": POLICY });
      response.end(readFileSync(join(scratch, name)));
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    try {
      await body(page, `http://127.0.0.1:${server.address().port}/job/7`);
    } finally {
      // The page may still be asking for its icon, and a refusal would count as a fault.
      await page.goto(blank);
      server.close();
      server.closeAllConnections();
    }
  };
  // The policy exists to refuse the script, and says so.
  pageTest(`without scripts, ${name}`, withServer, { allow });
}

/** Without scripts a page has no timers, so the tests do not wait within it. */
async function follow(page, selector) {
  await page.goto(await page.$eval(selector, (link) => link.checkVisibility() && link.href));
}

jenkinsTest("pages are styled, and their links and folds work", async (page, server) => {
  await page.goto(`${server}/site/index.html`);
  await follow(page, ".card .where a");
  assert.match(page.url(), /\/job\/7\/site\/filters\.h\.html#L21$/);
  assert.equal(await page.$eval("#L21", (line) => getComputedStyle(line).backgroundColor), "rgb(255, 244, 199)");
  await page.$eval("#L21 + .notes > details > summary", (summary) => summary.click());
  assert.ok(await page.locator("#L21 + .notes details .r").first().isVisible());
  await follow(page, "#L21 + .notes .r > i a");
  assert.match(page.url(), /mix\.cc\.html#L3$/);
});

jenkinsTest("the picture of the run has its colours, and leads to a line", async (page, server) => {
  await page.goto(`${server}/hot-site/index.html`);
  assert.equal(await page.$eval(".treemap a > rect", (cell) => getComputedStyle(cell).fill), "rgb(255, 177, 166)");
  assert.equal(await page.getAttribute(".treemap a", "href"), "hot.c.html#L5");
});

jenkinsTest("no control is dead, and each page says once what scripts would add", async (page, server) => {
  const deadControls = () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const emptyFolds = all("details").filter((fold) => !fold.querySelector(":scope > :not(summary, .rest)"));
    all("details").forEach((fold) => (fold.open = true));
    const needScripts = all("button, input, select, a[href^=explore], a[href^=function], a[href*='?']");
    return [...emptyFolds, ...needScripts.filter((control) => control.checkVisibility())].map((it) => it.outerHTML);
  };
  const names = [
    "index",
    "hot.part1",
    "hottest",
    "loops.part1",
    "inlining",
    "files",
    "explain",
    "explore",
    "function",
    "hot.c",
  ];
  const others = ["calls-site/index", "calls-site/calls.c", "calls-site/inlining", "compared/changes"];
  for (const name of [...names.map((name) => `hot-site/${name}`), ...others]) {
    await page.goto(`${server}/${name}.html`);
    assert.deepEqual(await page.evaluate(deadControls), [], name);
    const said = await page.evaluate(() =>
      document.body.innerText.split("\n").filter((line) => /\bscripts\b/i.test(line)),
    );
    assert.equal(said.length, 1, name);
  }
});

jenkinsTest("every miss is readable, and so is a loop's code", async (page, server) => {
  const places = listedFindings(callsSources, "--verdict", "missed,partial").flatMap((it) => [it, ...it.repeats]);
  await page.goto(`${server}/calls-site/calls.c.html`);
  const shown = new Set(await page.$$eval("#code .f.missed", (rows) => rows.map((row) => row.dataset.k)));
  assert.deepEqual(
    places.filter(({ file, line, id }) => file === "calls.c" && line <= 2000 && !shown.has(id)),
    [],
  );

  await page.goto(`${server}/awkward-site/long.c.part3.html`);
  await page.$eval("#L4100 + .notes summary", (summary) => summary.click());
  await follow(page, "#L4100 + .notes .rest a");
  assert.match((await textsOf(page, "#L4100 + .r")).join(), /crowd 19993;/);

  await page.goto(`${server}/hot-site/index.html`);
  await page.$eval(".excerpt", (fold) => (fold.open = true));
  assert.ok(await page.locator(".excerpt .op", { hasText: "mulss" }).first().isVisible());
  await page.goto(`${server}/hot-site/hot.c.html?asm=#L4`);
  assert.deepEqual([await page.isVisible("#L4 .mark"), await page.isVisible("#pane")], [true, false]);
});

jenkinsTest(
  "one file says that it needs them",
  async (page, server) => {
    await page.goto(`${server}/calls-site.html`);
    assert.match(await page.innerText("body"), /needs scripts\. Download it/);
  },
  /script|style|img-src/i,
);
