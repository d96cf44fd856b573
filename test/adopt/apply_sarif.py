"""usage: apply_sarif.py SCHEMA LOG: check a SARIF log against the schema, and apply its fixes."""

import base64
import codecs
import json
import sys
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jsonschema

schema, log = (json.loads(Path(name).read_bytes()) for name in sys.argv[1:])
jsonschema.validate(log, schema)
(run,) = log["runs"]
assert run["columnKind"] == "unicodeCodePoints"
changes = defaultdict(list)
for result in run["results"]:
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    for change in (c for fix in result.get("fixes", []) for c in fix["artifactChanges"]):
        place = change["artifactLocation"]
        uri = run["originalUriBaseIds"][place["uriBaseId"]]["uri"] + place["uri"]
        changes[Path(unquote(urlsplit(uri).path))] += change["replacements"]


def in_bytes(data, replacement):
    region, content = replacement["deletedRegion"], replacement["insertedContent"]
    if "byteOffset" in region:
        begin = region["byteOffset"]
        return begin, begin + region["byteLength"], base64.b64decode(content["binary"])
    lines = data.decode("utf-8-sig").split("\n")

    def offset(line, column):
        before = "\n".join([*lines[: line - 1], lines[line - 1][: column - 1]])
        return len(before.encode()) + 3 * data.startswith(codecs.BOM_UTF8)

    ends = [offset(region[f"{end}Line"], region[f"{end}Column"]) for end in ("start", "end")]
    return *ends, content["text"].encode()


for path, replacements in changes.items():
    data = path.read_bytes()
    for begin, end, text in sorted((in_bytes(data, each) for each in replacements), reverse=True):
        data = data[:begin] + text + data[end:]
    path.write_bytes(data)
