"""Does a person's message correct the tool? The phrases are data, in `usher/languages`."""

import re

from usher.languages import languages


def is_correction(text: str) -> bool:
    text = text[:2000].casefold().replace("'", "")
    return any(
        re.search(p, text) for f in languages().values() for p in f["corrections"]["phrases"]
    )
