// Runs the TypeScript of docs/formats.md against ids.json. Its argument is that code, compiled.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const docs = await import(pathToFileURL(process.argv[2]));
const cases = JSON.parse(readFileSync(new URL("ids.json", import.meta.url))).text;
const readers = { objectid: docs.readObjectId, typeid: docs.readTypeId, ulid: docs.readUlid };

function passes({ form, text, prefix, id }) {
  try {
    const found = (readers[form] ?? docs.readSnowflake)(text, form);
    return found[0] === prefix && `${found[1]}` === id;
  } catch {
    return id === undefined;
  }
}

const failed = cases.filter((it) => !passes(it));
failed.forEach((it) => console.log("failed:", it));
console.log(`TypeScript: ${cases.length - failed.length} passed, ${failed.length} failed`);
process.exit(failed.length ? 1 : 0);
