// Builds the reports under test, and opens pages that fail on any console error or outside request.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

const repository = fileURLToPath(new URL("../..", import.meta.url));
const optlens = process.env.OPTLENS ?? join(repository, "target/debug/optlens");
export const scratch = mkdtempSync(join(tmpdir(), "optlens browser "));
export const MARKUP = `<img src=x onerror=alert(1)></script>"'`;

let browser;
before(async () => (browser = await launch()));
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export function report(output, sources, ...flags) {
  execFileSync(optlens, ["-s", sources, sources, "-o", join(scratch, output), ...flags], { stdio: "pipe" });
  return pathToFileURL(join(scratch, output)).href;
}

export const example = join(repository, "examples/signal");

export function record(file, line, name, message, hotness = 1) {
  const [quotedFile, quotedName, quotedMessage] = [file, name, message].map((text) => JSON.stringify(text));
  return (
    `--- !Missed\nPass: demo\nName: Note\nDebugLoc: { File: ${quotedFile}, Line: ${line}, Column: 5 }\n` +
    `Function: ${quotedName}\nHotness: ${hotness}\nArgs:\n  - String: ${quotedMessage}\n...\n`
  );
}

/** A long file, a line with 20,000 remarks, and markup in every kind of text. */
export function awkwardProject(name = "awkward", more = "") {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "long.c"), Array.from({ length: 5000 }, (_, at) => `int value${at + 1};\n`).join(""));
  const crowd = Array.from({ length: 20000 }, (_, n) => record("long.c", 4100, `caller${n % 50}`, `crowd ${n};`, n));
  const markup = record(`${MARKUP.replace("/", "")}.c`, 1, `f${MARKUP}`, `said ${MARKUP}`);
  writeFileSync(join(folder, "a.opt.yaml"), more + crowd.join("") + markup);
  return folder;
}

export function pageTest(name, body, { allow = /$^/, ...options } = {}) {
  test(name, async () => {
    const permissions = ["clipboard-read", "clipboard-write"];
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, permissions, ...options });
    context.setDefaultTimeout(20000);
    const page = await context.newPage();
    const faults = [];
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
    page.on("request", (request) => {
      if (!/^(file:|data:|http:\/\/127\.0\.0\.1:)/.test(request.url())) faults.push(`request: ${request.url()}`);
    });
    await body(page).finally(() => context.close());
    assert.deepEqual(
      faults.filter((fault) => !allow.test(fault)),
      [],
    );
  });
}

export async function ready(page, url) {
  if (url) await page.waitForURL(url);
  await page.waitForSelector("html[data-ready]", { state: "attached" });
}

export async function open(page, url) {
  await page.goto("about:blank");
  await page.goto(url);
  await ready(page);
}

/** Waits until the element is in the viewport and nothing covers it. */
export function inSight(page, selector) {
  return page.waitForFunction((wanted) => {
    const element = document.querySelector(wanted);
    const box = element?.getBoundingClientRect();
    return box && element.contains(document.elementFromPoint(box.left + 20, box.top + box.height / 2));
  }, selector);
}

export async function countOnceDone(page) {
  return (await page.waitForSelector("#count[data-state=done]")).textContent();
}

export async function copiedLink(page) {
  await page.click("#copy");
  await page.getByText("Link copied").waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}
