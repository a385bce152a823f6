"""Secrets that only their position gives away: in a URL, a call, a cookie or a command line."""

import base64
import re
from collections.abc import Iterator

from trial.secrets import values
from trial.secrets.spans import Kind, Span
from trial.secrets.view import REACH, Value, View, finish, read

# The last "@" before the host ends the password, which may hold a raw "@", "#" or "/".
_URL = re.compile(
    r"""://(?P<user>[^\s:/?#"'<>\[@]{0,200}+) (?:@[\w.-]{1,60}+(?=:[^\s/@]{1,100}@))?
    (?: :(?!\d{1,5}(?:[/?#,;]|\s|$))
        (?P<password> [^\s/"]{1,2000}(?=@[\w\[$*{/])(?<![,;]) | [^\s"@]{1,100}+(?=@[\w\[])
        | [^\s/"'@]{1,100}+\Z )
    | (?<=[^@]{16})(?=@) )""",
    re.VERBOSE,
)
_BEFORE_AT = re.compile(r"(?:^|[\s=\"'(:])[A-Za-z_][\w.-]{0,40}([:/])([^\s:/]{4,80})$")
_STRING = r"""(?:"[^"\n]{0,100}"|'[^'\n]{0,100}'|[\w.]{1,40})"""
# Where a word stands, the password follows what its pattern matches. Unless that is certain, the
# value has to be spelled like one too.
_LEADS = [
    (words, re.compile(pattern), certain)
    for words, pattern, certain in (
        (("identified ",), r"(?i)identified (?:with \w+ )?(?:by|as) (?:password )?(?=['\"])", True),
        (("identified by",), r"IDENTIFIED BY ", True),
        (("securestring",), r"(?i)securestring (?:-string )?(?=['\"])", True),
        (("auth", "credential", "login"),
         rf"(?i)(?:auth(?:enticate)?|credentials?|login)\w{{0,9}}"
         rf"(?:\(| ?[=:] ?[(\[]){_STRING}, ?(?=b?['\"])", True),
        (("login", "log in", "logged in", "sign in", "signed in", "creds", "credentials", "account",
          "логин", "доступ", "креды", "учетк", "учётк", "захожу", "под "),
         r"[^\n/]{3,50}?[ :=\[('\"][A-Za-z][\w.@-]{1,40}(?: / |/|:)(?![/ ])", False),
        (("sign(", "verify(", "encode(", "decode("),
         rf"(?<=[jJ][wW][tT]\.)\w+\((?:{_STRING}|\{{[^\n}}]{{0,100}}\}}), ?(?=['\"])", True),
        (("auth ",), r"AUTH (?:PLAIN |LOGIN |[a-z]+ )?", False),
        (("pass ",), r"PASS (?=\S+\r?(?:\n|$))", False),
        (("login ",), r"LOGIN \S{1,60} ", False),
        (("password ", "secret "), r"(?:password|secret) [05789] ", False),
        (("send ", "sendline"), r"send(?:line\(| )(?=['\"])", False),
        ((":5432:",), r":5432:[\w*-]{1,60}:[\w*-]{1,60}:", True),
    )
]  # fmt: skip
# Calls that take a password after an address or a user, known by their name or by the address.
_CONNECTING_WORDS = (
    *("connect", "login", "bind", "begin(", "pdo", "mysqli", "sequelize"),
    *("jdbc:", "odbc:", ":host="),
)
_CALL_ARGUMENT = re.compile(r""" ?("[^"]*"|'[^']*'|(?:[^,()"']|\([^()]*\))+)(?:,|(?=\)))""")
_ECHO = re.compile(
    r"""(?:echo|printf) (?:-n |['"]%s['"] )?(?=[^\n|]{1,200}(?:\||\n)[^\n]{0,200}?"""
    r"(?:-stdin|--stdin|chpasswd|sudo -S|--with-token|kinit|passphrase-fd))"
)
_COOKIE_HEADER = re.compile(r"""(?i)(?:cookies?| -b)[\\"':=, \[]{1,9}""")
_COOKIE = re.compile(r"""([\w.-]{1,80})="?([^\s;"',\]\\]*+)"?(?:; ?)?""")
_PLAIN_COOKIE = re.compile(r"(?i)path|domain|expires|_g\w+|.*(?:request|trace|consent|lang).*")
_SECRET_KIND = re.compile(r"""kind"?: "?Secret\b""")
_DATA = re.compile(r"""(?:stringD|d)ata"?: ?\{?""")
_ENTRY = re.compile(r"""(\r?\n[ \t]{1,40}| ?)"?[\w.-]{1,80}"?: ?""")


def find(view: View) -> Iterator[Span]:
    for finder in (_urls, _leads, _connections, _cookies, _kubernetes, _commands):
        yield from finder(view)


def _urls(view: View) -> Iterator[Span]:
    for match in _URL.finditer(view.text):
        user, password = match["user"], match["password"]
        if values.is_random(user) and view.text.startswith("@", match.end()):
            yield Span(*match.span("user"), Kind.TOKEN)
        if password and values.could_be_password(password) and password != "x-oauth-basic":
            cut = match.end() == len(view.text)
            if not cut or ("." not in user and not re.match(r"port|\d+\W", password.lower())):
                yield Span(*match.span("password"), Kind.PASSWORD)
    for at in view.hits("@"):
        # No scheme, as in Go's user:password@tcp(host) and Oracle's user/password@host.
        login = _BEFORE_AT.search(view.before(at, 120)) if view.text[at - 1] != " " else None
        host = view.after(at + 1, 70)
        if not login or not values.could_be_password(login[2]):
            continue
        certain = host.startswith(("tcp(", "unix(")) or "jdbc:" in view.before(at)
        likely = login[1] == ":" and re.match(
            r"(?!sha\d|v\d)[a-z][\w-]*[.:/]|\d+(?:\.\d+){3}", host
        )
        likely = likely and "mailto" not in login[0]
        if certain or (likely and values.is_chosen(login[2]) and "." not in login[2]):
            yield Span(at - len(login[2]), at, Kind.PASSWORD)


def _leads(view: View) -> Iterator[Span]:
    for words, lead, certain in _LEADS:
        for hit in view.hits(*words):
            if match := lead.match(view.text, hit):
                value = read(view.text, match.end())
                possible = values.could_be_password(value.text) and not values.is_status(value.text)
                if (certain and possible) or (values.is_chosen(value.text) and not _is_name(value)):
                    yield Span(value.start, finish(view.text, value), Kind.PASSWORD)
    if any(True for _ in view.hits("stdin", "chpasswd", "sudo -s", "-token", "kinit", "se-fd")):
        for match in _ECHO.finditer(view.text):
            value = read(view.text, match.end())
            user = re.match(r"[a-z][\w-]*:(?=.)", value.text)
            piped = "|" in view.after(value.end)
            if values.is_chosen(value.text) or (piped and values.could_be_password(value.text)):
                yield Span(value.start + (user.end() if user else 0), value.end, Kind.PASSWORD)


def _connections(view: View) -> Iterator[Span]:
    """A later argument that is spelled like a password, in source code or in a stack frame."""
    for hit in view.hits(*_CONNECTING_WORDS):
        by_name = re.match(r"[\w>:.-]{0,30}\(", view.after(hit))
        by_address = re.search(r"""(?<=\()["']\w{0,12}$""", view.before(hit))
        if by_name:
            start = hit + by_name.end()
        elif by_address:
            start = hit - len(by_address[0])
        else:
            continue
        for at in list(_argument_starts(view.text, start))[1:]:
            value = read(view.text, at)
            if value.quoted and values.is_chosen(value.text) and not _is_name(value):
                yield Span(value.start, value.end, Kind.PASSWORD)


def _argument_starts(text: str, start: int) -> Iterator[int]:
    limit = start + 2 * REACH
    while argument := _CALL_ARGUMENT.match(text, start, limit):
        yield argument.start(1)
        start = argument.end()


def _is_name(value: Value) -> bool:
    """A branch, a host, a test or a hash, which also have letters and digits."""
    if re.fullmatch(r"[a-z]{4,}-[a-z]{4,}-\d\d+", value.text):
        return False  # how password managers and people join words
    named = re.fullmatch(r"[a-z0-9]+(?:[-.][a-z0-9]+)+|\w+_v\d+|(?i:test)\w+|.*[/:].*", value.text)
    return bool(named) or values.is_hex(value.text)


def _cookies(view: View) -> Iterator[Span]:
    at = 0
    for hit in sorted(view.hits("cookie", " -b ")):
        header = _COOKIE_HEADER.match(view.text, hit)
        if hit < at or not header:
            continue
        at = header.end()
        while pair := _COOKIE.match(view.text, at):
            at = pair.end()
            if values.is_random(pair[2], 12) and not _PLAIN_COOKIE.fullmatch(pair[1]):
                yield Span(*pair.span(2), Kind.TOKEN)


def _kubernetes(view: View) -> Iterator[Span]:
    """Every value under a Secret's data is one, whatever it is called."""
    text = view.text
    if not _SECRET_KIND.search(text):
        return
    at = 0
    while data := _DATA.search(text, at):
        at = data.end()
        around = text[max(0, at - 1000) : at].rpartition("---")[2]
        around += text[at : at + 4000].partition("---")[0]
        if text[data.start() - 1 : data.start()].isalpha() or not _SECRET_KIND.search(around):
            continue
        indent = len(view.before(data.start()))
        while (entry := _ENTRY.match(text, at)) and not 0 < len(entry[1]) - 1 <= indent:
            value = read(text, entry.end())
            end = finish(text, value)
            fits = data[0].startswith("stringData") or _is_base64(value.text)
            if fits and values.could_be_password(value.text):
                yield Span(value.start, end, Kind.SECRET)
            at = end + 1 if value.quoted else end
            if text.startswith(",", at):
                at += 1


def _is_base64(text: str) -> bool:
    try:
        return len(base64.b64decode(text, validate=True)) >= 4
    except ValueError:
        return False


# For each program, what stands right before its password.
_PASSWORD_FLAGS = {
    r"mysql\w*|mariadb[\w-]*|7za?|7zz|unrar|rar": r"-p(?=\S)",
    r"sshpass|mongo\w*|(?:docker|podman|buildah|skopeo|oc|az|cf|registry|nerdctl|oras) login"
    r"|cqlsh|twine|wskcli|jfrog|useradd|usermod|vncpasswd": r"-p ?",
    r"ipmitool|sqlcmd|bcp|osql|isql|zip|unzip|mosquitto_\w+": r"-P ?",
    r"(?:redis|valkey|keydb)-cli": r"-a ",
    r"ldap(?:search|add|modify|delete|whoami|passwd)|security add-\w+-password": r"-w ?",
    r"snmp\w+": r"-[cAX] ?",
    r"openssl": r"-k ",
    r"ssh-keygen": r"-[NP] ",
    r"smbclient|rpcclient|smbget": r"-U ?\S{1,60}?%",
    r"lftp": r"-u \S{1,60}?,",
    r"curl|http|https|xh|wget|ab|etcdctl": r"(?:-[a-zA-Z]{0,4}[uUaA] ?"
    r"""|--(?:proxy-)?(?:user|auth)[ =])["']?[^\s:"']{0,60}:""",
    r"htpasswd": r"-\w*b\w* (?:\S+ )?\S+ (?=\S+$)",
    r"rabbitmqctl": r"(?:add_user|change_password|authenticate_user) \S+ ",
    r"sqlplus|expdp|impdp|rman": r"\w+/",
    r"net use|net user": r"(?:/user:\S+|(?<=net user )\S+) ",
    r"xfreerdp|cmdkey|psexec|signtool": r"(?:/p[: ]|-p )",
    r"secret set": r"(?:-b|--body|--value)[ =]",
    r"vault login": r"(?=\S{16})",
    # Whatever the program, -p after a user's name is a password, unless it is a port.
    r"(?:-[uU] |--user(?:name)?[ =])[A-Za-z][\w.@-]*": r"-[pP] (?=[A-Za-z][^\s/:]*[\d!#])",
    r"mc alias set": r"\S+ \S+ \S+ ",
}
# A line is tried against those patterns only if it holds one of these.
_PROGRAMS = (
    *("mysql", "mariadb", "7z", "rar ", "sshpass", "mongo", " login", "cqlsh", "twine", "jfrog"),
    *("useradd", "usermod", "ipmitool", "sql", "bcp ", "zip ", "mosquitto_", "-cli", "ldap"),
    *("security add", "snmp", "openssl", "ssh-keygen", "client ", "lftp", "curl", "http ", "wget"),
    *("etcdctl", "htpasswd", "rabbitmqctl", "pdp ", "net use", "xfreerdp", "cmdkey", "psexec"),
    *("signtool", "secret set", "mc alias", " -u ", " --user"),
)
_COMMANDS = [
    (re.compile(rf"(?<![\w-])(?:{program})(?:\.exe)?(?= )"), re.compile(rf"(?<= ){flag}"))
    for program, flag in _PASSWORD_FLAGS.items()
]
_ARGUMENT_COMMA = re.compile(r"""["'], ?["']""")


def _commands(view: View) -> Iterator[Span]:
    done = 0
    for hit in sorted(view.hits(*_PROGRAMS)):
        if hit < done:
            continue
        start = hit - len(view.before(hit, 20))
        line = view.text[start : hit + 4 * REACH]
        # Same length, so offsets hold: a continued line or a list of arguments reads as a command.
        line = re.sub(r"\\\r?\n", lambda match: " " * len(match[0]), line).partition("\n")[0]
        done = start + (len(line) if len(line) < 4 * REACH else 2 * REACH)
        line = _ARGUMENT_COMMA.sub(lambda match: " ".rjust(len(match[0]), "\0"), line)
        offsets = [index for index, char in enumerate(line) if char != "\0"] if "\0" in line else []
        line = line.replace("\0", "")
        for at in _password_offsets(line):
            value = read(view.text, start + (offsets[at] if offsets else at))
            if _is_argument(view, value):
                end = value.end
                if "sqlplus" in line or "pdp " in line:
                    end = value.start + len(value.text.rpartition("@")[0] or value.text)
                yield Span(value.start, end, Kind.PASSWORD)


def _password_offsets(line: str) -> Iterator[int]:
    for program, flag in _COMMANDS:
        for command in program.finditer(line):
            stop = re.search(r" (?:&&|\|\|?|;) | ssh | scp ", line[command.end() :])
            end = command.end() + stop.start() if stop else len(line)
            for match in flag.finditer(line, command.end(), end):
                if match.end() < len(line):
                    yield match.end()


def _is_argument(view: View, value: Value) -> bool:
    text = value.text
    something_else = re.match(r"-|\d+:\d+$|[a-z]+=.", text)  # a flag, a pair of ports, a setting
    if len(text) < 3 or something_else or not values.could_be_password(text):
        return False
    if text.isalpha() and values.is_word(text) and not value.quoted:
        glued = view.text[value.start - 1] != " "
        in_sentence = values.is_sentence(view.after(value.start, 30)) or text in ("flag", "option")
        return not values.is_status(text) and (glued or not in_sentence)
    return True
