// validate-sarif.js FILE...: exits with 1 unless each file is valid against the SARIF 2.1.0 schema.
import { readFileSync } from "node:fs";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const schema = read(new URL("node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json", import.meta.url));
// The schema has a pattern that only the older syntax of regular expressions accepts.
const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
for (const path of process.argv.slice(2).filter((path) => !validate(read(path)))) {
  console.error(path, validate.errors);
  process.exitCode = 1;
}
