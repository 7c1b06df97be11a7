// The Changes page tells all that the terminal does, and a trial's code has the same view.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { BUILD, Project } from "./built.js";
import { open, pageTest, textsOf } from "./support.js";

const project = new Project("changed");
project.run(BUILD);
project.run("optlens save -o old.optlens");
project.run("optlens try --at second.c:8");
const tried = project.report("tried");
project.run("optlens save --no-code -o bare.optlens");
project.run("mkdir damaged");
project.run("cp first.opt.yaml damaged");
truncateSync(join(project.folder, "damaged/first.opt.yaml"), 3000);

project.run("rm second.c second.o second.opt.yaml");
project.edit("first.c", "{ blend(out, in, n); }", "{ blend(out + 1, out, n); }");
project.run("optlens build -- clang-22 -O2 -c first.c");
const worse = project.report("worse", "--baseline old.optlens");
const diff = project.run("optlens diff old.optlens");
const [bare, damaged] = ["bare.optlens", "damaged"].map((name) => project.report(`${name}-site`, `--baseline ${name}`));
const refusal = project.run("optlens diff damaged");

project.edit("first.c", "{ blend(values + 1, values, n); }", "{ blend(values, values, n); }");
project.run("optlens save -o worse.optlens");
project.run("optlens build -- clang-22 -O2 -c first.c");
const better = project.report("better", "--baseline worse.optlens");
project.run("rm first.o first.opt.yaml");
project.run("optlens build -- gcc -O2 -c first.c");
export const other = project.report("other", "--baseline old.optlens");

pageTest("Changes names its baseline, and counts as the terminal does after a file is deleted", async (page) => {
  await open(page, `${worse}changes.html`);
  const counts = diff.match(/^\d+ regressed.*$/m)[0];
  assert.match(counts, /^1 regressed.* [1-9]\d* removed$/);
  assert.equal(await page.textContent("main h2"), `Since the baseline: ${counts}`);
  const text = await page.textContent("main");
  for (const told of ["The baseline is old.optlens.", "was at second.c:8", diff.match(/--accept \w+/)[0]]) {
    assert.ok(text.includes(told), told);
  }
  assert.equal(await page.locator(".doubts").count(), 0);
});

pageTest("Changes has each doubt, and the overview counts them", async (page) => {
  for (const [site, doubt] of [
    [bare, "the baseline has no machine code, so both builds are judged by their records alone"],
    [other, "the compiler changed from"],
    [damaged, refusal.match(/cannot tell: (.*)/)[1]],
  ]) {
    await open(page, `${site}changes.html`);
    assert.ok((await page.textContent(".doubts")).includes(doubt), doubt);
    await open(page, `${site}index.html`);
    assert.match(await page.textContent(".doubt"), /to doubt this comparison/);
  }
});

async function checkCode(page, before, after) {
  assert.match((await textsOf(page, ".code-change del")).join(), before);
  assert.match((await textsOf(page, ".code-change ins")).join(), after);
  const cells = await textsOf(page, ".code-change td:last-child");
  assert.match(cells[0], /^L1:/);
  assert.match(cells.join("\n"), /^j\w+ ↑ L1$/m);
}

pageTest("a changed loop shows its code before and after", async (page) => {
  await open(page, `${worse}changes.html`);
  await checkCode(page, /mulps/, /mulss/);
  assert.ok(await page.locator(".code-change").first().isVisible());
});

pageTest("a trial shows its code in the same way, and gives its fix and caution once", async (page) => {
  await open(page, `${tried}second.c.html`);
  await checkCode(page, /addss/, /addps/);
  const advice = (await textsOf(page, "#L8 + .notes .advice")).join("\n");
  assert.equal(advice.match(/vectorize\(enable\)/g).length, 1);
  assert.equal(advice.match(/Caution:/g).length, 1);
});

pageTest("a row that improved in one function does not read as if a miss were the gain", async (page) => {
  for (const [filter, notes] of [
    ["", ".notes"],
    ["?topic=loop", ".live"],
  ]) {
    await open(page, `${better}kernel.h.html${filter}`);
    const text = await page.textContent(`${notes} .f:has(.improved) > div`);
    assert.match(text, /^improved In chained: Loop is vector code.*Elsewhere: Loop not vectorized/);
  }
});
