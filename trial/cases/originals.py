"""Tell a stored text from its original, which still holds what was scrubbed or redacted."""

from trial.secrets import PLACEHOLDER

_LONGEST_SECRET = 4000  # characters; a private key is the longest kind


def hidden_in(stored: str, original: str) -> dict[str, str] | None:
    """Each text that `stored` hides, with its placeholder; None if `original` is another text.

    White space does not count, since clients and spreadsheets change it.
    """
    stored, original = " ".join(stored.split()), " ".join(original.split())
    places = list(PLACEHOLDER.finditer(stored))
    if not places:
        return {} if stored == original else None
    at = places[0].start()
    if not original.startswith(stored[:at]):
        return None
    hidden: dict[str, str] = {}
    for place, following in zip(places, [*places[1:], None], strict=True):
        if following:
            kept = stored[place.end() : following.start()]
            end = original.find(kept, at + 1)
        else:
            kept = stored[place.end() :]
            end = len(original) - len(kept) if original.endswith(kept) else -1
        if not at < end <= at + _LONGEST_SECRET:
            return None
        hidden[original[at:end]] = place[0]
        at = end + len(kept)
    return hidden
