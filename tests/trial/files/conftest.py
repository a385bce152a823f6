import pytest

from tests.trial.files.reading import read_bytes
from trial.errors import Refused


@pytest.fixture
def read():
    """The (bucket, input, outcome) of each case in a sent file."""

    def read(name, content, **options):
        data = content.encode() if isinstance(content, str) else content
        return [(r.bucket, r.input, r.outcome) for r in read_bytes(name, data, **options)]

    return read


@pytest.fixture
def refusal(read):
    """What a person is told about a sent file."""

    def refusal(name, content, **options):
        with pytest.raises(Refused) as refused:
            read(name, content, **options)
        return str(refused.value)

    return refusal
