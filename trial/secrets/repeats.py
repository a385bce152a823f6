"""A secret that was recognised once is removed wherever else it stands."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from trial.secrets import values
from trial.secrets.placeholders import Kind, Numbering, Span, kind_of

_SHORTEST = 5
# With more secrets than this, one slow pass over the text beats a quick pass for each.
_MANY = 200
_PRODUCTS = values.vocabulary("""
    postgres postgresql mysql mariadb redis mongo mongodb rabbitmq minio minioadmin grafana elastic
    jenkins airflow keycloak docker ubuntu localhost gitlab clickhouse
""")


def is_distinctive(secret: str) -> bool:
    """A password such as "postgres" or "admin" is also a word that the evidence needs."""
    if len(secret) < _SHORTEST:
        return False
    return not secret.isalpha() or not (secret.lower() in _PRODUCTS or values.is_word(secret))


def wanted(numbering: Numbering) -> dict[str, Kind]:
    """The secrets so far that are removed also where nothing else gives them away."""
    kinds = {secret: kind_of(placeholder) for secret, placeholder in numbering.given.items()}
    return {
        secret: kind
        for secret, kind in kinds.items()
        if kind is not Kind.EMAIL and is_distinctive(secret)
    }


def find(text: str, secrets: Mapping[str, Kind]) -> Iterator[Span]:
    search = _one_pass if len(secrets) > _MANY else _pass_for_each
    for start, secret in search(text, secrets):
        end = start + len(secret)
        # A short one inside a longer word or number is chance.
        glued = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        if not glued or (len(secret) >= 8 and not secret.isdigit()):
            yield Span(start, end, secrets[secret])


def share_among(rows: Sequence[Sequence[str]], numberings: Sequence[Numbering]) -> set[int]:
    """Tell each row's numbering of the others' secrets that stand in it. Gives those rows."""
    secrets = {secret: kind for each in numberings for secret, kind in wanted(each).items()}
    if not secrets:
        return set()
    # As one text, since each search has a cost that grows with the number of secrets.
    whole = "".join(f"{text}\0" for texts in rows for text in texts)
    ends = list(accumulate(sum(len(text) + 1 for text in texts) for texts in rows))
    holding = set()
    for span in find(whole, secrets):
        row = bisect(ends, span.start)
        numberings[row].placeholder(whole[span.start : span.end], span)
        holding.add(row)
    return holding


def _pass_for_each(text: str, secrets: Mapping[str, Kind]) -> Iterator[tuple[int, str]]:
    for secret in secrets:
        start = text.find(secret)
        while start >= 0:
            yield start, secret
            start = text.find(secret, start + len(secret))


def _one_pass(text: str, secrets: Mapping[str, Kind]) -> Iterator[tuple[int, str]]:
    lengths = defaultdict(set)
    for secret in secrets:
        lengths[secret[:_SHORTEST]].add(len(secret))
    done = 0
    for start in range(len(text)):
        if text[start : start + _SHORTEST] in lengths and start >= done:
            for length in lengths[text[start : start + _SHORTEST]]:
                if (secret := text[start : start + length]) in secrets:
                    done = max(done, start + length)
                    yield start, secret
