"""Secrets that a name gives away: beside it in any language or format, or in its column."""

import re
from collections.abc import Iterator

from trial.secrets import nearby, values
from trial.secrets.names import NON_ASCII_STEMS, STEMS, Field, Meaning, holds_secret, meaning_of
from trial.secrets.spans import Kind, Span
from trial.secrets.view import REACH, TextView, Value, read

_NAME_REST = re.compile(r"\w{0,60}+(?:[.-]\w{1,30}+){0,6}")
_NAME_BACKWARDS = re.compile(r"\w*+(?:[.-]\w++)*+")
_WORD_BEFORE = re.compile(r"\b[A-Za-z]{3,} $")
_QUOTE = r"""\\{0,7}["'`”»]"""
_ABOUT_IT = r"(?:type|description|sensitive)[ ]{0,20}[=:][^\n]{1,200}\s{1,120}"
# One example of each:  pair  "password", "value": x    typed  password: str = "x"
# form  name="password" (blank line) x    compared  password == x    sign  password: x
# tag  <password>x    cell  password | x    call  setPassword("x")    space  --password x
# listed  - --password (new line) - x
_SEPARATOR = re.compile(
    rf"""(?x) (?:\[\d{{0,4}}\])? (?P<quote>{_QUOTE})? (?:\]|\*\*)? (?:
      (?P<pair> (?:(?::(?=\r?\n))?[\s,({{]{{1,120}}(?:{_ABOUT_IT}){{0,3}}
        | </\w{{1,20}}>\s{{0,60}}<) (?:{_QUOTE})?
        (?i:(?:parameter|\w{{1,9}}:)?value|default|string|content) (?:{_QUOTE})?
        \ {{0,9}}[=:>][ ]{{0,20}} )
    | (?P<typed> (?::\ ?|\ )[&A-Za-z][\w\[\]<>|.' ]{{1,30}}?\ =\s{{1,120}}(?=[br]?["']) )
    | (?P<form> (?<=")\r?\n\r?\n )
    | (?P<compared> \ ?[=!]==?\ ? )
    | (?P<sign> [ \t]{{0,40}} (?:\.{{3,60}}(?:\ ?:)?|:-(?=\w)|[:?]=|=>|(?:->|<-)(?=\ )
        |[=：→]|:(?!:)) (?:\*\*(?=\ ))? [ \t]{{0,40}} )
    | (?P<tag> (?:\ [\w:]{{1,30}}="[^"\n]{{0,200}}"){{0,3}} > (?:<!\[CDATA\[)? \s{{0,60}} )
    | (?P<cell> [ \t]{{0,40}}[|│][ \t]{{1,40}} )
    | (?P<listed> ,?\r?\n[ \t]{{0,120}}(?:-\ |(?=["'])) )
    | (?P<call> (?:\]["'])?\)?(?:\(|,|>>,\ ?<<|\.[a-z]\w{{1,12}}\() \s{{0,120}} (?=[br]?{_QUOTE}) )
    | (?P<space> [ \t]{{1,40}} ) )"""
)
_CLOSING_TAG = re.compile(r"\s{0,60}(?:</|\]\]>)")
_ELEMENT = re.compile(r"[^<>]*(?=</)")
_MORE_WORDS = re.compile(r"(?: [a-z]+){2,23}")
_BLOCK = re.compile(
    r"""(?x) (?:(?P<opened>[|>][-+]?|\(|\\|\"\"\"|<<[-~]?[A-Z]+)|\[)? [ \t]{0,9}
    (?:(?:\#|//)\ [^\n]{0,200})? \r?\n [ \t]{0,120}"""
)
_STATEMENT_END = re.compile(r"""["'`,;)\]} +\\]*(?:(?:#|//) .*|\.\w+\(.*)?""")
_STATEMENT_GOES_ON = re.compile(
    r"""(?x) (?: [^;,\n]{0,80} (?:[=(|?+\\]|<-|\ or|(?:Bearer|Basic|Token)\ ["']) \r?\n ){1,2}
      [ \t]{0,120} (?:\+\ )? (?=b?["'])
    | \r?\n [ \t]{1,120} =\ (?=["'])"""
)
_NEXT_LITERAL = re.compile(r"""["'] ?[+\\]?\r?\n[ \t]{0,120}(?:\+ )?(?=["'])""")
_VALUE_ABOVE = re.compile(r"""(?:- |\{\s{0,120})"?value"?: (?P<value>[^\n]+)\n\s+"?name"?: "?$""")
# What a language prints around a value, such as Some("x"), [x] or string(8) "x".
_WRAPPER = re.compile(
    r"""(?x) (?:new\ )?(?:Some|Secret\w{0,9}|String|str|Optional|Value|String::from)[(\[](?=["'])
    | [\[({]\ ?(?=\\?(?:"[^"\n]{1,200}"|'[^'\n]{1,200}')\ ?[\])},])
    | \[(?=[^\s\]]{1,200}\]|[A-Z][a-z]+\ )
    | \{(?=[^\s}]{0,40}[^\w\s}.\[\]'"!:(){][^\s}]{0,40}\};) | string\(\d+\)[ ]
    | \{(?=\w{0,40}\d\d?\w{0,40}\};) | 0x[0-9a-f]{1,16}\ (?=")
    | &[a-z][\w-]{0,40}\ (?=\S)
    | [\w.]{1,60}\ (?:\|\||\?\?|or)\ (?=["'])"""
)
_SCHEME = re.compile(
    r"(?i)(?:bearer|basic|token|bot|api-?key|key|ssws|oauth|negotiate|ntlm|splunk)[ +]{1,4}(?=\S)"
)
_HEADER_SCHEME = re.compile(r"[A-Za-z][A-Za-z-]{1,20} (?=\S)")
_LOGIN_NAME = re.compile(r"(?i)(?:auth|creds|credentials?|userpwd)$")
_USER = re.compile(r"[a-z][a-z0-9_.-]*:(?=.{6})")


def find(view: TextView) -> Iterator[Span]:
    text, done = view.text, 0
    stems = STEMS if text.isascii() else STEMS + NON_ASCII_STEMS
    for hit in view.hits(*stems):
        if hit < done:
            continue
        head = _NAME_BACKWARDS.match(text[max(0, hit - 60) : hit + 1][::-1])
        rest = _NAME_REST.match(text, hit)
        assert head and rest  # both match the empty string
        start, done = hit + 1 - head.end(), rest.end()
        name = text[start:done]
        meaning = meaning_of(name)
        is_vague = meaning is Meaning.KEY or name == "pw"
        if is_vague and (word := _WORD_BEFORE.search(view.before(start, 16))):
            meaning = meaning_of(word[0] + name)  # "API Key", "public key"
        if meaning and values.is_random(name, 20):
            continue  # a token that happens to end in "pw"
        spans = _named(view, start, name, meaning) if meaning else []
        if not spans:
            spans = nearby.in_sentence(view, start, name, meaning)
        for span in spans:
            user = _LOGIN_NAME.search(name) and _USER.match(text, span.start, span.end)
            yield span._replace(start=user.end()) if user else span
        if spans and 0 <= spans[0].start - done < 20:
            done = max(done, spans[0].end)


def _named(view: TextView, start: int, name: str, meaning: Meaning) -> list[Span]:
    end = start + len(name)
    spans = _field(view, start, name, meaning) or _column(view, start, end, meaning)
    spans = spans or _inserted(view, start, meaning)
    line_end = view.text.find("\n", end, end + REACH)
    if not spans and line_end > 0 and view.has_margin(line_end + 1):
        view = view.without_margins
        below = _field(view, start, name, meaning) or _column(view, start, end, meaning)
        spans = [span for span in below if span.start > line_end]
    return spans or _below(view, end, meaning) or _above(view, start, meaning)


def _below(view: TextView, name_end: int, meaning: Meaning) -> list[Span]:
    """Whatever the language, a statement that goes on to a literal on a line of its own."""
    if meaning is not Meaning.KEY and (rest := _STATEMENT_GOES_ON.match(view.text, name_end)):
        value = read(view.text, rest.end())
        is_password = meaning is Meaning.PASSWORD and values.is_chosen(value.text)
        is_alone = value.quoted and _STATEMENT_END.fullmatch(view.after(value.end))
        is_drawn = values.is_random(value.text, 20) and re.search(r"\d|[a-z][A-Z]", value.text)
        if is_alone and (is_password or is_drawn):
            return [value.span(meaning.kind)]
    return []


def _above(view: TextView, start: int, meaning: Meaning) -> list[Span]:
    """Tools that sort keys, or people, may put a pair's value before its name."""
    if meaning not in (Meaning.PASSWORD, Meaning.SECRET) or "name" not in view.before(start, 10):
        return []
    if pair := _VALUE_ABOVE.search(view.without_margins.text, max(0, start - 2 * REACH), start):
        value = read(view.text, pair.start("value"))
        if values.is_chosen(value.text) or values.is_random(value.text):
            return [value.span(meaning.kind)]
    return []


def _field(view: TextView, start: int, name: str, meaning: Meaning) -> list[Span]:
    """The value that a separator joins to the name."""
    text, before = view.text, view.before(start, 80)
    separator = _SEPARATOR.match(text, start + len(name))
    if not separator or not _is_field(separator, before):
        return []
    block = _BLOCK.match(text, separator.end()) if separator["sign"] else None
    if before.endswith(("?", "&")) and meaning is Meaning.KEY:
        meaning = Meaning.TOKEN  # a URL's "key" or "sig" is what grants access
    spans: list[Span] = []
    for at in _value_starts(view, start, (block or separator).end()):
        assigned = _assigns(separator, before, name)
        if block and not block["opened"]:  # the next line may be about something else
            assigned = assigned and "=" in separator[0] and text.startswith(("'", '"'), at)
        wrapper = _WRAPPER.match(text, at)
        value = read(text, wrapper.end() if wrapper else at)
        is_header = name.lower().endswith("authorization") and assigned
        scheme = _SCHEME.match(text, value.start)
        if scheme := scheme or (_HEADER_SCHEME.match(text, value.start) if is_header else None):
            value = read(text, scheme.end())
        if not value.text or (block and not _STATEMENT_END.fullmatch(view.after(value.end))):
            continue
        if separator["tag"] and ("<" in value.text or not _CLOSING_TAG.match(text, value.end)):
            # Without a closing tag, <password> is a blank in a usage line.
            element = _ELEMENT.match(view.after(value.start))
            value = value._replace(text=element[0] if element else "", quoted=True)
        field = Field(
            before=before,
            name=name,
            separator=separator[0],
            value=value.text,
            after=view.after(value.end),
            meaning=Meaning.TOKEN if scheme else meaning,
            assigned=assigned,
            quoted=value.quoted,
            in_backticks=value.quoted and text[value.start - 1] == "`",
        )
        if holds_secret(field):
            spans += _whole(value, field)
    return spans


def _value_starts(view: TextView, name_start: int, first: int) -> list[int]:
    """Below a name, a diff gives the old value and then the new one, each after the same words."""
    if "\n" not in view.text[name_start:first]:
        return [first]
    lead = view.before(first)
    below = first + len(view.text[first : first + REACH].partition("\n")[0]) + 1
    is_changed = view.plain.startswith("+", below) and view.text.startswith(lead, below)
    return [first, below + len(lead)] if is_changed else [first]


def _whole(value: Value, field: Field) -> Iterator[Span]:
    """A passphrase with a line to itself runs to its end, and a literal on into the next lines."""
    span = value.span(field.meaning.kind)
    is_alone = field.meaning is Meaning.PASSWORD and not value.quoted and not field.before.strip()
    if is_alone and _MORE_WORDS.fullmatch(field.after) and not values.is_sentence(field.after):
        span = span._replace(end=span.end + len(field.after))
    yield span
    while value.quoted and (joint := _NEXT_LITERAL.match(value.source, value.end)):
        value = read(value.source, joint.end())
        if not values.is_random(value.text, 8) or value.text.isupper():
            break
        yield value.span(span.kind)


def _is_field(separator: re.Match[str], before: str) -> bool:
    match separator.lastgroup:
        case "sign":  # not in a path, a URL's user or a resource's name
            return not re.search(r"/(?:etc|bin|secrets)/$|://$|arn:\S*$", before)
        case "listed":
            return before.endswith("-")
        case "form":
            return before.endswith('name="')
        case "tag":
            return bool(re.search(r"<(?:\w+:)?$", before) or (separator["quote"] and "<" in before))
        case "call" if "," in separator["call"]:
            return bool(separator["quote"])
    return True


def _assigns(separator: re.Match[str], before: str, name: str) -> bool:
    """Whether the separator gives the name a value, and is not just followed by something."""
    match separator.lastgroup:
        case "sign" if separator["quote"]:  # the name is all that the quotes hold
            return before.rstrip("-:").endswith((separator["quote"][-1], "“", "«"))
        case "pair" | "typed" | "sign" | "form" | "tag" | "listed":
            return True
        case "call" if "," in separator["call"]:  # a flag in a list of arguments
            return before.endswith("-")
        case "call":
            return name.rpartition(".")[2].startswith(("set", "with", "Set", "With"))
        case "space":
            return before.endswith((" --", " -"))
    return False


_HEADINGS = re.compile(r"""[\w "'|,;\t│.-]+""")
_COLUMNS = re.compile(r"""(?i)[\w`", ]{1,200}+\)\s{0,20}values""")
_TUPLE = re.compile(r"[\s,]{0,20}\(((?:'[^'\n]{0,500}'|\(\)|[^'()\n]){1,500}+)\)")
_CELL = re.compile(r"\s*+(?:'([^']*)'[^,]*|[^,]+)")
_RULE = re.compile(r"[-+|=: ─┼├┤\r]+")


def _column(view: TextView, start: int, end: int, meaning: Meaning) -> list[Span]:
    """The cells under the heading that stands at `start`."""
    if meaning not in (Meaning.PASSWORD, Meaning.SECRET, Meaning.TOKEN):
        return []
    before, after = view.before(start), view.after(end)
    sides = before.rstrip(' "')[-1:] + after.lstrip(' "')[:1]
    if not sides or sides[0] not in "|,;\t│" or sides.strip(sides[0]):
        return []
    if REACH in (len(before), len(after)) or not _HEADINGS.fullmatch(before + after):
        return []
    mark = sides[0]
    if not (before + after).strip(f"{mark} \"'"):
        return []  # one item of a list, not a row of headings
    index, width = before.count(mark), (before + after).count(mark) + 1
    spans, at = [], view.line_end(end) + 1
    while at < len(view.text):
        row = view.text[at : view.line_end(at)]
        cells = row.split(mark)
        if not _RULE.fullmatch(row):
            if len(cells) != width:
                break
            cell = cells[index].strip(' "\r')
            if meaning_of(cell[:REACH]) or values.is_code(cell):
                break  # another heading, or a list of arguments
            if values.is_random(cell) or (meaning is not Meaning.TOKEN and values.is_chosen(cell)):
                left = at + sum(map(len, cells[:index])) + index + cells[index].index(cell)
                spans.append(Span(left, left + len(cell), meaning.kind))
            elif "***" not in cell and not spans and not cell.isalnum():
                break
        at += len(row) + 1
    return spans


def _inserted(view: TextView, start: int, meaning: Meaning) -> list[Span]:
    """The values that an SQL INSERT gives to the column named at `start`."""
    columns = _COLUMNS.match(view.text, start)
    _, bracket, earlier = view.before(start).rpartition("(")
    if not columns or not bracket or meaning is Meaning.KEY:
        return []
    spans, at, index = [], columns.end(), earlier.count(",")
    while row := _TUPLE.match(view.text, at):
        cells = list(_CELL.finditer(view.text, *row.span(1)))
        text = cells[index][1] if index < len(cells) else None
        if text and not values.is_inert(text):
            if meaning is Meaning.PASSWORD:
                spans.append(Span(*cells[index].span(1), Kind.PASSWORD))
            elif values.is_random(text):
                spans.append(Span(*cells[index].span(1), Kind.TOKEN))
        at = row.end()
    return spans
