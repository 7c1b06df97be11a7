// Runs every test in one browser after the other. BROWSERS=firefox chooses one, and ONLY=REGEX chooses tests.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { launchChromium, launchFirefox } from "./browsers.js";
import { scratch } from "./reports.js";
import { DESKTOP, pageTests } from "./support.js";
import "./site.test.js";
import "./findings.test.js";
import "./run-picture.test.js";
import "./place.test.js";
import "./finding-the-way.test.js";
import "./code.test.js";
import "./code-links.test.js";
import "./changes.test.js";
import "./steps.test.js";
import "./unscripted.test.js";
import "./looks.test.js";

const launchers = { chromium: launchChromium, firefox: launchFirefox };
const wanted = new RegExp(process.env.ONLY ?? "");

/** A test fails at any error in the console, any dialog, and any request that leaves this machine. */
function watchForFaults(page) {
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => {
    if (!/^(file:|data:|about:|http:\/\/127\.0\.0\.1:)/.test(request.url())) faults.push(`request: ${request.url()}`);
  });
  return faults;
}

for (const browserName of (process.env.BROWSERS ?? "chromium,firefox").split(",")) {
  describe(browserName, () => {
    let browser, page, faults;
    before(async () => {
      browser = await launchers[browserName]();
      const permissions = browserName === "chromium" ? ["clipboard-read", "clipboard-write"] : [];
      const context = await browser.newContext({ viewport: DESKTOP, permissions });
      context.setDefaultTimeout(30000);
      // Opening a window costs Firefox more than most tests do, so they share one.
      page = await context.newPage();
      faults = watchForFaults(page);
    });
    after(() => browser?.close());

    for (const { name, body, viewport = DESKTOP, allow = /$^/, only = browserName } of pageTests) {
      if (only !== browserName || !wanted.test(name)) continue;
      test(name, async () => {
        faults.length = 0;
        if (page.viewportSize().width !== viewport.width) await page.setViewportSize(viewport);
        await body(page);
        assert.deepEqual(
          faults.filter((fault) => !allow.test(fault)),
          [],
        );
      });
    }
  });
}

after(() => rmSync(scratch, { recursive: true }));
