"""Passwords on a command line, which only the program's own flags give away."""

import re
from collections.abc import Iterator

from trial.secrets import values
from trial.secrets.placeholders import Kind, Span
from trial.secrets.reading import Value, read
from trial.secrets.view import REACH, View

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


def find(view: View) -> Iterator[Span]:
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
