"""usage: query.py EXPRESSION...: fail unless each holds of the JSON on standard input.

The document's fields are the expression's variables.
"""

import json
import sys

document = json.load(sys.stdin)
for expression in sys.argv[1:]:
    if not eval(expression, dict(document)):
        sys.exit(f"false: {expression}\n{json.dumps(document, indent=1)}")
