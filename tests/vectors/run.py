"""Runs the Python of docs/formats.md against ids.json. Its argument is a file with that code."""

import json
import runpy
import sys
from pathlib import Path

docs = runpy.run_path(sys.argv[1])
vectors = json.loads(Path(__file__).with_name("ids.json").read_text())
READERS = {"objectid": "read_object_id", "typeid": "read_type_id", "ulid": "read_ulid"}


def outcome(name, *arguments):
    try:
        return docs[name](*arguments)
    except ValueError:
        return None


def text_passes(case):
    form, text = case["form"], case["text"]
    found = outcome(READERS[form], text) if form in READERS else outcome("read_snowflake", text, form)
    return found == ((case["prefix"], int(case["id"])) if "id" in case else None)


def public_passes(case):
    of_type, id = (case["keys"], case["kind"], case["prefix"]), case.get("id") and int(case["id"])
    is_made = id is None or "is_old" in case or outcome("hide", *of_type, id) == case["text"]
    return is_made and outcome("reveal", *of_type, case["text"]) == id


failed = [case for case in vectors["text"] if not text_passes(case)]
failed += [case for case in vectors["public"] if not public_passes(case)]
for case in failed:
    print("failed:", case)
print(f"Python: {len(vectors['text']) + len(vectors['public']) - len(failed)} passed, {len(failed)} failed")
sys.exit(bool(failed))
