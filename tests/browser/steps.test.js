// Keys, ranges and the chosen row hold across parts, pages and filters. Counts agree with the terminal's.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Project, built, project } from "./built.js";
import { calls, example, hot, listedFindings, record, report, scratch, site } from "./reports.js";
import {
  back,
  countOnceDone,
  inSight,
  open,
  pageTest,
  ready,
  reload,
  testBothForms,
  textsOf,
  urlOf,
} from "./support.js";

testBothForms("j and k go on across the parts of a file", calls, async (page, start) => {
  await open(page, `${start}calls.c.html?kind=missed#L2000`);
  await page.keyboard.press("j");
  await ready(page, /r=.*#L2000$/);
  await page.keyboard.press("j");
  await ready(page, /part2\.html\?kind=missed&r=\w+#L2010$/);
  await inSight(page, ".r.chosen");
  await page.keyboard.press("k");
  await ready(page, /calls\.c\.html\?kind=missed&r=\w+#L2000$/);
  await inSight(page, ".r.chosen");
  await back(page);
  await ready(page, /#L2010$/);

  await open(page, `${start}calls.c.html?q=tall11#L600`);
  await page.keyboard.press("j");
  await page.getByText("There is nothing further down.").waitFor();
});

testBothForms("a range of lines goes on across the parts of a file", calls, async (page, start) => {
  await open(page, `${start}calls.c.html#L1995`);
  await page.click(".title [rel=next]");
  await ready(page, /part2\.html$/);
  await page.click("#L2004 > a", { modifiers: ["Shift"] });
  await ready(page, /part2\.html#L1995-L2004$/);
  await open(page, await urlOf(page));
  assert.equal(await page.locator("#code .chosen").count(), 4);
  await page.getByText("From line 1995").click();
  await ready(page, /calls\.c\.html#L1995-L2004$/);
  assert.equal(await page.locator("#code .chosen").count(), 6);
  await inSight(page, "#L1995");
  await page.getByText("On to line 2004").click();
  await ready(page, /part2\.html#L1995-L2004$/);
});

pageTest("each key that the help offers does something on that page", async (page) => {
  await open(page, `${built}first.c.html`);
  const functionPage = await page.getAttribute("#L3 .chip", "data-href");
  const offers = {
    "index.html": "/jkcfa?",
    "loops.part1.html": "/jkcfau?",
    "inlining.html": "/jkcfu?",
    "files.html": "/jkcu?",
    "explain.html": "/jkcu?",
    "explore.html": "/jkcfau?",
    [functionPage]: "/csu?",
    "first.c.html": "/jkcfa,.]u?",
  };
  for (const [name, keys] of Object.entries(offers)) {
    await open(page, built + name);
    await page.keyboard.press("?");
    assert.equal((await textsOf(page, "#help kbd:visible")).join(""), keys, name);
    for (const [key, target] of Object.entries({ f: /function\.html/, a: /asm=\w/, c: undefined })) {
      if (!keys.includes("j") || !keys.includes(key)) continue;
      await open(page, built + name);
      await page.keyboard.press("j");
      await inSight(page, "main .chosen:not([id^=L])");
      await page.keyboard.press(key);
      await (target ? ready(page, target) : page.getByText("Link copied").waitFor());
    }
  }
});

pageTest("a chosen row stays chosen and in view when the filters change", async (page) => {
  await open(page, `${calls.folder}calls.c.html#L1500`);
  await page.keyboard.press("j");
  const chosen = `.r.chosen[data-k="${await page.getAttribute(".r.chosen", "data-k")}"]`;
  for (const [kind, where] of [
    ["missed", ".live > :not(.stray)"],
    ["passed", ".live > .stray"],
    ["", ".notes > "],
  ]) {
    await page.selectOption("[name=kind]", kind);
    await inSight(page, where + chosen);
    assert.match(await urlOf(page), /r=\w+.*#L1500$/);
  }

  await open(page, `${calls.folder}explore.html?show=places&sort=file`);
  await page.$eval("#results", (list) => (list.scrollTop = 9000));
  await page.locator("#window .f.missed > b").nth(2).click();
  const row = `[data-k="${await page.getAttribute("#detail .r", "data-k")}"]`;
  await page.selectOption("[name=verdict]", "open");
  await countOnceDone(page);
  await inSight(page, `#window .chosen${row}`);
  await page.selectOption("[name=verdict]", "done");
  await page.locator(`#detail ${row}`, { hasText: "outside the filters" }).waitFor();
  await reload(page);
  assert.match(await page.textContent(`#detail ${row}`), /outside the filters/);

  await open(page, `${calls.folder}inlining.html`);
  await page.keyboard.press("j");
  const name = await page.textContent("tr.chosen a");
  await page.click("#table th[data-sort=name] button");
  await page.waitForSelector("#table th[data-sort=name][aria-sort]");
  await inSight(page, "tr.chosen");
  assert.equal(await page.textContent("tr.chosen a"), name);
  await page.fill("[name=q]", "nothing");
  await page.locator("tr.chosen", { hasText: "outside the filters" }).waitFor();
  await page.fill("[name=q]", name);
  await inSight(page, "tr.chosen:not(.stray)");
  assert.equal(await page.textContent("tr.chosen a"), name);
});

pageTest("Explore's filters find what the terminal's do", async (page) => {
  for (const [query, ...flags] of [
    ["pass=licm", "--filter", "^licm$"],
    ["pass=gvn&kind=missed", "--filter", "^gvn$", "--kind", "missed"],
    ["kind=analysis", "--kind", "analysis"],
    ["kind=missed", "--kind", "missed"],
    ["topic=memory", "--topic", "memory"],
    ["verdict=open", "--verdict", "missed,partial"],
  ]) {
    const count = listedFindings(example, ...flags).length;
    await open(page, `${site}/explore.html?show=findings&${query}`);
    assert.ok(count > 0, query);
    assert.equal(parseInt(await countOnceDone(page)), count, query);
  }
});

pageTest("the overview's topics add up to its total, and each leads to as many", async (page) => {
  await open(page, `${site}/index.html`);
  const total = parseInt(/Explore all (\d+) open/.exec(await page.textContent("main"))[1]);
  const topics = await page.$$eval("ul.bars li", (items) =>
    items.map((item) => [item.querySelector("a").href, parseInt(/(\d+) open/.exec(item.textContent)[1])]),
  );
  assert.equal(
    topics.reduce((sum, [, count]) => sum + count, 0),
    total,
  );
  for (const [href, count] of topics) {
    await open(page, `${href}&verdict=open`);
    assert.equal(parseInt(await countOnceDone(page)), count);
  }
});

pageTest(
  "remarks without a place are in sight on their page, and are own code only in an own function",
  async (page) => {
    const folder = join(scratch, "placeless");
    mkdirSync(folder, { recursive: true });
    const size = (name, file) =>
      record(file, 1, name, "size")
        .replace("Pass: demo\nName: Note", "Pass: asm-printer\nName: InstructionCount")
        .replace("!Missed", "!Analysis");
    const mix = (name) =>
      `--- !Analysis\nPass: asm-printer\nName: InstructionMix\nFunction: ${name}\nArgs:\n  - String: mix of ${name}\n...\n`;
    const records = [size("mine", "own.c"), size("theirs", "vendor/lib.c"), ...["mine", "theirs", "nobodys"].map(mix)];
    writeFileSync(join(folder, "a.opt.yaml"), records.join(""));
    const placeless = report("placeless-site", folder);
    await open(page, `${placeless}/no-location.html`);
    assert.equal(await page.locator("#code .r:visible").count(), 3);
    for (const code of ["own", "external"]) {
      await open(page, `${placeless}/explore.html?code=${code}`);
      assert.equal(await countOnceDone(page), "0 findings and 2 remarks");
    }
  },
);

pageTest("a link to the repository starts at the top of the checkout", async (page) => {
  const checkout = new Project(`checkout-${Date.now()}/lib/core`);
  checkout.run("git init -q ../..");
  checkout.run("clang-22 -O2 -fsave-optimization-record -c second.c");
  for (const url of ["https://host.example/main/{path}#n{line}", "https://host.example/main/lib/core/{path}#n{line}"]) {
    await open(page, `${checkout.report("site", `. --source-url ${url}`)}second.c.html#L8`);
    assert.equal(await page.getAttribute("#repository", "href"), "https://host.example/main/lib/core/second.c#n8");
  }
  await open(
    page,
    `${checkout.report("site", ". --source-url https://host.example/?at=lib%2Fcore/{path}")}second.c.html#L8`,
  );
  assert.equal(await page.getAttribute("#repository", "href"), "https://host.example/?at=lib%2Fcore/second.c");
});

pageTest(
  "a one-file report or a packed page that was cut short says so",
  async (page) => {
    const packed = project.report("packed", "--packed");
    for (const url of [new URL(hot["one file"]), new URL(`${packed}first.c.html`)]) {
      const whole = readFileSync(url);
      for (const share of [0.1, 0.5, 0.99]) {
        const cut = new URL(`cut-${share}.html`, url);
        writeFileSync(cut, whole.subarray(0, whole.length * share));
        await page.goto(cut.href);
        await page.getByText("cut short").waitFor();
      }
    }
  },
  { allow: /SyntaxError|unexpected|unterminated/i },
);
