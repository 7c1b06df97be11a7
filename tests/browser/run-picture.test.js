// The top of the overview: where the run goes.
import assert from "node:assert/strict";
import { hot } from "./reports.js";
import { inSight, open, ready, testBothForms } from "./support.js";

testBothForms("a click in the picture of the run opens that line", hot, async (page, start) => {
  await open(page, `${start}index.html`);
  await inSight(page, ".hot li");
  await inSight(page, ".card");
  const box = await page.locator(".treemap").boundingBox();
  await page.mouse.click(box.x + 20, box.y + box.height / 2);
  await ready(page, /hot\.c\.html#L5$/);
});

testBothForms("a row of the run leads to its machine code", hot, async (page, start) => {
  await open(page, `${start}index.html`);
  await page.locator(".hot li").first().getByText("Machine code").click();
  await ready(page, /asm=/);
  await page.locator("#pane .op", { hasText: "mulss" }).first().waitFor();
  assert.match(await page.textContent("#pane"), /often/);
});
