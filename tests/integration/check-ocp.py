"""check-ocp.py SCHEMA-FOLDER FILE...: validates each line against the OCP Test and Validation schema."""

import json
import pathlib
import sys

import jsonschema

documents = [json.loads(path.read_text()) for path in pathlib.Path(sys.argv[1]).glob("*.json")]
root = next(document for document in documents if document["title"] == "OutputArtifact")


def inline(schema, document):
    """With every reference replaced, the validator has nothing to fetch."""
    if isinstance(schema, list):
        return [inline(item, document) for item in schema]
    if not isinstance(schema, dict):
        return schema
    rest = {key: inline(value, document) for key, value in schema.items() if not key.startswith("$")}
    if "$ref" not in schema:
        return rest
    path, _, pointer = schema["$ref"].partition("#")
    home = next(other for other in documents if other["$id"].endswith(path)) if path else document
    target = home
    for key in pointer.split("/")[1:]:
        target = target[key]
    return {**inline(target, home), **rest}


validator = jsonschema.Draft202012Validator(inline(root, root))
for name in sys.argv[2:]:
    for number, line in enumerate(pathlib.Path(name).read_text().splitlines(), 1):
        if not validator.is_valid(json.loads(line)):
            sys.exit(f"{name}:{number} is not valid: {line}")
