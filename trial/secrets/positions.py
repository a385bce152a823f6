"""Secrets that only their position gives away: in a URL, a login, a cookie or a command line."""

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
_AFTER_ADDRESS = re.compile(r"[a-z0-9.-]+\.[a-z]{2,6}:(?=[A-Za-z0-9][^\s/.]{7,}(?:\s|$))")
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
# The same for a token, which has to be random, but may look like a hash.
_TOKEN_LEADS = [
    (words, re.compile(pattern))
    for words, pattern in (
        (("login", "auth "), r"(?i)(?<![a-z])(?:login|auth)(?:=|: | )"),
        (("appid=",), r"(?<=[?&])appid=(?![0-9a-f]{8}-)"),
        (("codecov",), r"codecov[^\n]{0,100}? -t "),
        (("bundle",), r"""BUNDLE_\w+__\w+[=:] ?["']?(?:[\w.-]+:)?"""),
        (
            ("bundle config",),
            r"[^\n]{1,60}\.[a-z]+ (?:[\w.-]+:)?",
        ),
        (("http-basic.", "-oauth."), r"\S+ (?:\S{1,30} )?"),
    )
]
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
    for finder in (_urls, _leads, _tokens, _cookies, _kubernetes, _commands):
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
        if account := _AFTER_ADDRESS.match(host):  # someone@example.com:password
            value = read(view.text, at + 1 + account.end())
            if values.is_chosen(value.text) and not values.is_name(value.text):
                yield Span(value.start, value.end, Kind.PASSWORD)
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
                is_likely = values.is_chosen(value.text) and not values.is_name(value.text)
                if (certain and possible) or is_likely:
                    yield Span(value.start, finish(view.text, value), Kind.PASSWORD)
    if any(True for _ in view.hits("stdin", "chpasswd", "sudo -s", "-token", "kinit", "se-fd")):
        for match in _ECHO.finditer(view.text):
            value = read(view.text, match.end())
            user = re.match(r"[a-z][\w-]*:(?=.)", value.text)
            piped = "|" in view.after(value.end)
            if values.is_chosen(value.text) or (piped and values.could_be_password(value.text)):
                yield Span(value.start + (user.end() if user else 0), value.end, Kind.PASSWORD)


def _tokens(view: View) -> Iterator[Span]:
    for words, lead in _TOKEN_LEADS:
        for hit in view.hits(*words):
            if match := lead.match(view.text, hit, hit + REACH):
                value = read(view.text, match.end())
                is_one_word = value.text.isalnum()  # a UUID here is a user's or a request's
                if is_one_word and values.is_random(value.text):
                    yield Span(value.start, finish(view.text, value), Kind.TOKEN)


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
    if not _SECRET_KIND.search(view.text):
        return
    view = view.without_margins
    text = view.text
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
    r"|cqlsh|twine|wskcli|jfrog|certutil|useradd|usermod|vncpasswd": r"-p ?",
    r"ipmitool|sqlcmd|bcp|osql|isql|zip|unzip|mosquitto_\w+": r"-P ?",
    r"(?:redis|valkey|keydb)-cli": r"-a ",
    r"ldap(?:search|add|modify|delete|whoami|passwd)|security add-\w+-password": r"-w ?",
    r"snmp\w+": r"-[cAX] ?",
    r"openssl": r"-k ",
    r"security [a-z-]+-keychain|security import": r"-[pP] ",
    r"security set-key-partition-list": r"-k ",
    r"create secret generic|vault kv (?:put|patch)": r"(?:--from-literal=)?"
    r"(?!-|[\w.-]*(?i:user|name|host|port))[\w.-]+=",
    r"schtasks": r"/r?p ",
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
    r"(?:-[uU] |--user(?:name)?[ =])[A-Za-z][\w.@-]*": r"-[pP] (?=\d*[A-Za-z][^\s/:]*[\d!#])",
    r"mc alias set": r"\S+ \S+ \S+ ",
}
# A line is tried against those patterns only if it holds one of these.
_PROGRAMS = (
    *("mysql", "mariadb", "7z", "rar ", "sshpass", "mongo", " login", "cqlsh", "twine", "jfrog"),
    *("useradd", "usermod", "ipmitool", "sql", "bcp ", "zip ", "mosquitto_", "-cli", "ldap"),
    *("security ", "snmp", "openssl", "ssh-keygen", "client ", "lftp", "curl", "http ", "wget"),
    *("etcdctl", "htpasswd", "rabbitmqctl", "pdp ", "net use", "xfreerdp", "cmdkey", "psexec"),
    *("signtool", "secret set", "mc alias", " -u ", " --user", "schtasks", "create secret"),
    *("vault kv", "certutil"),
)
_COMMANDS = [
    (re.compile(rf" (?:{program})(?:\.exe)?(?= )"), re.compile(rf" (?:{flag})"))
    for program, flag in _PASSWORD_FLAGS.items()
]
_BEFORE_A_PROGRAM = re.compile(r"""[\t/\\"'`(\[$>;&|:]|(?<!-user)(?<!-username)=""")
_ARGUMENT_COMMA = re.compile(r"""["'], ?["']""")


def _commands(view: View) -> Iterator[Span]:
    done = 0
    for hit in sorted(view.hits(*_PROGRAMS)):
        if hit < done:
            continue
        start = hit - len(view.before(hit, 20))
        line = view.text[start : hit + 4 * REACH]
        if line.partition("\n")[0].rstrip().endswith("\\"):
            line = view.without_margins.text[start : hit + 4 * REACH]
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
    # A pattern that opens with a space is searched for many times faster than a word's edge.
    spaced = " " + _BEFORE_A_PROGRAM.sub(" ", line)
    for program, flag in _COMMANDS:
        for command in program.finditer(spaced):
            start = command.end() - 1
            stop = re.search(r" (?:&&|\|\|?|;) | ssh | scp ", line[start:])
            for match in flag.finditer(line, start, start + stop.start() if stop else len(line)):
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
