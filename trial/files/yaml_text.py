"""Read and write YAML. Every value stays the text that was typed: `no` and `1.10` are text."""

import re
from functools import cache
from itertools import chain
from typing import Any

import yaml

from trial.errors import Refused
from trial.files.documents import mapping
from trial.files.rows import MAX_CASES, MAX_FILE_BYTES, TOO_MANY, Unquoted, Unreadable

_TAG = "tag:yaml.org,2002:"
_LEVELS = 40
_NESTED = f"The file is nested more than {_LEVELS} levels deep. Give a plain list."
_NODE_BYTES = 100  # what a value costs beyond its text
_NUMBER_SIGN = re.compile(r"[ \t]+#\d")
_CUT_SHORT = Unreadable("is cut off at a # that YAML takes for a comment. Put it in quotes.")
_INFLATED = "The file is too large once its aliases (*) are written out. Split it, or remove them."


def load_yaml(text: str) -> list[object]:
    """The documents that hold something."""
    try:
        return [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.YAMLError as error:  # its own message shows a piece of the file
        if "nesting" in str(getattr(error, "problem", "")):  # brackets, met while it looks ahead
            raise Refused(_NESTED) from None
        mark = getattr(error, "problem_mark", None)
        at = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        nearby = text.splitlines()[max(mark.line - 1, 0) : mark.line + 1] if mark else []
        raise Refused(f"The file is not valid YAML{at}. {_advice(nearby)}") from None


def _advice(lines: list[str]) -> str:
    if any(re.match(r" *\t", line) for line in lines):
        return "A line is indented with a tab. Use spaces."
    if any(re.search(r"(^ *|[:-])\xa0", line) for line in lines):
        return "A no-break space stands in place of a space. Type the space again."
    return "Check the indentation, and put text that holds `: ` or starts with a symbol in quotes."


class _Loader(yaml.CSafeLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._lines = {n: line for n, line in enumerate(text.splitlines()) if "#" in line}
        self._nodes = self._level = 0

    def descend_resolver(self, parent: Any, index: Any) -> None:
        """Called before each value is read, so a file past the limits is not read to its end."""
        self._nodes, self._level = self._nodes + 1, self._level + 1
        if self._level > _LEVELS + 1:  # the innermost text is no level
            raise Refused(_NESTED)
        is_long_list = isinstance(index, int) and index >= MAX_CASES
        if is_long_list and isinstance(parent.value[0], yaml.MappingNode):
            raise Refused(TOO_MANY)
        if self._nodes * _NODE_BYTES > MAX_FILE_BYTES:
            raise Refused(TOO_MANY)

    def ascend_resolver(self) -> None:
        self._level -= 1

    def construct_document(self, node: Any) -> Any:
        """The limits hold for the document with its aliases written out."""

        @cache
        def size(node: Any, level: int) -> int:
            if isinstance(node, yaml.ScalarNode):
                return _NODE_BYTES + len(node.value)
            if level > _LEVELS:
                raise Refused(_NESTED)
            inner = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            return _NODE_BYTES + sum(size(each, level + 1) for each in inner)

        if size(node, 1) > MAX_FILE_BYTES:
            raise Refused(_INFLATED)
        return super().construct_document(node)

    def text(self, node: Any) -> object:
        end = node.end_mark  # "fixed in PR #12" would lose its end without a word
        if not node.style and _NUMBER_SIGN.match(self._lines.get(end.line, ""), end.column):
            return _CUT_SHORT
        if node.tag == f"{_TAG}null":
            return None
        text = self.construct_scalar(node)
        return text if node.tag == f"{_TAG}str" else Unquoted(text)

    def keys(self, node: Any) -> dict[str, object]:
        own = [(key, value) for key, value in node.value if key.tag != f"{_TAG}merge"]
        merged = {str(key): value for key, value in self.construct_mapping(node, deep=True).items()}
        pairs = [(str(self.construct_object(k)), self.construct_object(v)) for k, v in own]
        return merged | mapping(pairs)


for _kind in ("str", "null", "bool", "int", "float", "timestamp", "value", "merge"):
    _Loader.add_constructor(_TAG + _kind, _Loader.text)
_Loader.add_constructor(f"{_TAG}map", _Loader.keys)


class _Dumper(yaml.CSafeDumper):
    def text(self, text: str) -> yaml.ScalarNode:
        """Several lines stand as a block, which people can read and edit."""
        block = "|" if "\n" in text else None
        style = '"' if "\u2028" in text or "\u2029" in text else block
        return self.represent_scalar(f"{_TAG}str", text, style)


_Dumper.add_representer(str, _Dumper.text)


def dump_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=100)
