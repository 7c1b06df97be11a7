// Builds the reports under test.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const repository = fileURLToPath(new URL("../..", import.meta.url));
export const optlens = process.env.OPTLENS ?? join(repository, "target/debug/optlens");
export const scratch = mkdtempSync(join(tmpdir(), "optlens browser "));
export const MARKUP = `<img src=x onerror=alert(1)></script>"'`;

/** Unlike `about:blank`, it needs no other process of the browser. */
export const blank = pathToFileURL(join(scratch, "blank.html")).href;
writeFileSync(new URL(blank), "<!DOCTYPE html>");

/** It is written once, for all browsers. */
export function report(output, sources, ...flags) {
  const path = join(scratch, output);
  if (!existsSync(path)) execFileSync(optlens, ["-s", sources, sources, "-o", path, ...flags], { stdio: "pipe" });
  return pathToFileURL(path).href;
}

/** The same report in both of its forms. A page's name is appended to either. */
export function reportInBothForms(name, sources, ...flags) {
  const [folder, file] = [report(name, sources, ...flags), report(`${name}.html`, sources, ...flags, "--single-file")];
  return { folder: `${folder}/`, "one file": `${file}#` };
}

/** What `optlens list --findings` says. */
export function listedFindings(sources, ...flags) {
  const text = execFileSync(optlens, ["list", "--findings", "--format", "jsonl", "-s", sources, sources, ...flags]);
  return String(text)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** A copy, so that it is in no checkout, wherever this repository is. */
export const example = join(scratch, "signal");
cpSync(join(repository, "examples/signal"), example, { recursive: true });

export function record(file, line, name, message, hotness = 1) {
  const [quotedFile, quotedName, quotedMessage] = [file, name, message].map((text) => JSON.stringify(text));
  return (
    `--- !Missed\nPass: demo\nName: Note\nDebugLoc: { File: ${quotedFile}, Line: ${line}, Column: 5 }\n` +
    `Function: ${quotedName}\nHotness: ${hotness}\nArgs:\n  - String: ${quotedMessage}\n...\n`
  );
}

/** A long file, a line with 20,000 remarks, and markup in every kind of text. */
export function awkwardProject(name = "awkward", more = "", crowdSize = 20000) {
  const folder = join(scratch, name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "long.c"), Array.from({ length: 5000 }, (_, at) => `int value${at + 1};\n`).join(""));
  const crowd = Array.from({ length: crowdSize }, (_, n) =>
    record("long.c", 4100, `caller${n % 50}`, `crowd ${n};`, n),
  );
  const markup = record(`${MARKUP.replace("/", "")}.c`, 1, `f${MARKUP}`, `said ${MARKUP}`);
  writeFileSync(join(folder, "a.opt.yaml"), more + crowd.join("") + markup);
  return folder;
}

/** A folder of copies of these files of `tests/fixtures`. */
export function fixtureProject(name, ...files) {
  const folder = join(scratch, name);
  mkdirSync(folder, { recursive: true });
  for (const file of files) copyFileSync(join(repository, "tests/fixtures", file), join(folder, basename(file)));
  return folder;
}

/** `loops.c` with one of its objects, in which the function `work` is renamed to markup. */
export function loopsProject(object) {
  const folder = fixtureProject(object, "code/loops.c");
  const bytes = readFileSync(join(repository, "tests/fixtures/code", object), "latin1");
  writeFileSync(join(folder, "loops.o"), bytes.replaceAll("work\0", "<hr>\0"), "latin1");
  writeFileSync(join(folder, "loops.opt.yaml"), record("loops.c", 14, "scale", "note"));
  return folder;
}

/** The record of a call from `caller`, which is defined on line 1 of `file`. */
function call(kind, name, [file, line, column], caller, callee, definition, hotness) {
  const place = (file, line, column = 0) => `DebugLoc: { File: ${file}, Line: ${line}, Column: ${column} }`;
  return (
    `--- !${kind}\nPass: inline\nName: ${name}\n${place(file, line, column)}\nFunction: ${caller}\nHotness: ${hotness}\n` +
    `Args:\n  - Callee: ${JSON.stringify(callee)}\n    ${place("lib.h", definition)}\n` +
    `  - String: ${kind === "Passed" ? "' inlined into '" : "' not inlined into '"}\n` +
    `  - Caller: ${caller}\n    ${place(file, 1)}\n...\n`
  );
}

/**
 * Calls on every tenth line of a file of two parts, and twelve on line 505, which is very tall. Calls of one callee
 * are related places. `shift` moves them all down, and `without` leaves a callee out.
 */
export function callsProject(name, { shift = 0, without = "" } = {}) {
  const folder = join(scratch, name);
  mkdirSync(folder, { recursive: true });
  const lines = Array.from({ length: 2400 }, (_, at) => (at === 504 ? "work(); ".repeat(450) : `work(${at + 1});`));
  writeFileSync(join(folder, "calls.c"), "\n".repeat(shift) + lines.join("\n"));
  writeFileSync(join(folder, "lib.h"), "static int big0(\n  int a,\n  int b\n){\n" + "int more;\n".repeat(400));
  const records = [];
  const add = (kind, [file, line, column], callee, definition, hotness) => {
    const [place, name] = [[file, line + shift, column], kind === "Passed" ? "Inlined" : "TooCostly"];
    if (callee !== without) records.push(call(kind, name, place, `in_${file[0]}`, callee, definition, hotness));
  };
  for (let n = 1; n < 240; n++) {
    add("Missed", ["calls.c", 10 * n, 1], `big${n % 20}`, 4 + (n % 20), n % 7 ? 1000 + n : 0);
    add("Passed", ["calls.c", 10 * n + 2, 1], `small${n}`, 30 + n, 5000);
  }
  for (let n = 0; n < 12; n++) add("Missed", ["calls.c", 505, 1 + 8 * (n >> 1)], `tall${n}`, 300 + n, 500 - n);
  for (let n = 0; n < 12; n++) add("Passed", ["calls.c", 505, 100 + 8 * n], `short${n}`, 320 + n, 10);
  for (const type of ["int", "long"]) {
    add("Missed", ["other.c", 3, 1], `Table<${type}, a_policy_with_a_very_long_name_indeed, void>::insert()`, 350, 3);
  }
  add("Missed", ["deep/in/some/folders/of/a/large/project/with/long/names/module.c", 1189, 1], "big1", 5, 9000);
  records.push(record("other.c", 4, "run::{closure#1}", "said in a closure"));
  writeFileSync(join(folder, "a.opt.yaml"), records.join(""));
  return folder;
}

export const site = report("site", example, "--source-url", "https://host.example/{path}#n{line}");
export const awkward = reportInBothForms("awkward-site", awkwardProject());
export const callsSources = callsProject("calls");
export const calls = reportInBothForms("calls-site", callsSources);
export const compared = report("compared", example, "--baseline", join(example, "remarks/main.opt.yaml"));
const hotSources = fixtureProject(
  "hot",
  "programs/hot.c",
  "profile/hot",
  "profile/hot.opt.yaml",
  "profile/hot.perf.data",
);
const profile = ["--binary", join(hotSources, "hot"), "--profile", join(hotSources, "hot.perf.data")];
export const hot = reportInBothForms("hot-site", hotSources, ...profile);
export const loops = report("loops-site", loopsProject("clang-x86.o"));
