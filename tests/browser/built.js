// Reports of the C files in `programs`, which real compilers build.
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { optlens, scratch } from "./reports.js";

export class Project {
  constructor(name) {
    this.folder = join(scratch, name);
    cpSync(new URL("programs", import.meta.url), this.folder, { recursive: true });
  }

  /** Returns all that the command prints. `line` is split at its spaces. */
  run(line) {
    const [program, ...args] = line.split(" ");
    const done = spawnSync(program === "optlens" ? optlens : program, args, { cwd: this.folder, encoding: "utf8" });
    if (done.status !== 0) throw new Error(`${line}: ${done.error ?? done.stderr}`);
    return done.stdout + done.stderr;
  }

  edit(file, from, to) {
    const text = readFileSync(join(this.folder, file), "utf8");
    if (!text.includes(from)) throw new Error(`${file} lacks ${from}`);
    writeFileSync(join(this.folder, file), text.replace(from, to));
  }

  /** Returns the report's address, to which a page's name is appended. */
  report(output, flags = "") {
    this.said = this.run(`optlens -o ${output} ${flags}`.trim());
    return `${pathToFileURL(join(this.folder, output)).href}/`;
  }
}

export const BUILD = "optlens build -- clang-22 -O2 -c first.c second.c";
export const project = new Project("built");
project.run(BUILD);
export const built = project.report("site");
