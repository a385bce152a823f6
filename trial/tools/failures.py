"""Decide what a failed call calls for: a wait, another try, a failed run or a pause."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from trial.errors import Refused
from trial.text import excerpts
from trial.tools.base import Remedy, ToolError
from trial.tools.fields import as_count, as_text, dig, items

LONGEST_WAIT = 120.0  # seconds; the cap of OpenAI's own client


@dataclass(frozen=True)
class Fault:
    remedy: Remedy
    cause: str
    advice: str

    def error(self, detail: str = "", retry_after: float | None = None) -> ToolError:
        wait = retry_after if self.remedy in (Remedy.WAIT, Remedy.RETRY) else None
        return ToolError(self.remedy, self.cause, f"{self.advice} {detail}".strip(), wait)


RATE_LIMIT = Fault(Remedy.WAIT, "rate limit", "The server asks for fewer calls.")
LASTING_LIMIT = Fault(
    Remedy.PAUSE,
    "rate limit",
    "Its rate limit has not lifted in five minutes. Wait for it, or raise the account's quota.",
)
SERVER_ERROR = Fault(Remedy.RETRY, "server error", "The server failed. If it lasts, read its log.")
TIME_OUT = Fault(Remedy.RETRY, "time-out", "No answer came in time. If it lasts, raise timeout.")
DROPPED = Fault(
    Remedy.RETRY, "connection dropped", "The connection broke. If it lasts, check the server."
)
BAD_REPLY = Fault(
    Remedy.RETRY, "bad reply", "The reply holds no answer. If it lasts, check url and kind."
)
BLANK = Fault(
    Remedy.RETRY,
    "blank reply",
    "The reply has no text and no output tokens. If it lasts, check the server behind the gateway.",
)
ABORTED = Fault(
    Remedy.RETRY,
    "aborted reply",
    "The server gave up during the answer. If it lasts, read its log.",
)
PROGRAM_FAILED = Fault(
    Remedy.RETRY,
    "program failed",
    "The program failed. If it ends this way after answering, add its code to answer_exit_codes.",
)
TOO_LONG = Fault(
    Remedy.FAIL,
    "input too long",
    "The case is too long for this tool. Shorten it, or give the model a larger context.",
)
TOO_LARGE = Fault(Remedy.FAIL, "reply too large", "The reply is too large. Set an output limit.")
MODERATED = Fault(Remedy.FAIL, "moderation", "The server's content filter blocked this case.")
REJECTED = Fault(Remedy.FAIL, "request rejected", "The server rejected this case.")
MISSING_KEY = Fault(Remedy.PAUSE, "missing key", "A variable that the tool needs is not set.")
BAD_KEY = Fault(
    Remedy.PAUSE,
    "bad key",
    "The key was not accepted. Check that api_key_env names its variable, and the key's rights.",
)
NO_CREDIT = Fault(
    Remedy.PAUSE, "no credit", "The account is out of credit. Add some, or raise its quota."
)
UNREACHABLE = Fault(
    Remedy.PAUSE,
    "unreachable",
    "The server is unreachable. Start it, or check url (http or https) and the network.",
)
BAD_TLS = Fault(
    Remedy.PAUSE,
    "unreachable",
    "No secure connection could be made. Check that the server speaks https, and name a private "
    "certificate authority in SSL_CERT_FILE.",
)
BAD_NETWORK = Fault(Remedy.PAUSE, "bad setting", "A setting of the network is faulty.")
NOT_FOUND = Fault(
    Remedy.PAUSE, "not found", "The server knows no such address or model. Check url and model."
)
REDIRECTED = Fault(
    Remedy.PAUSE,
    "redirected",
    "The server redirects, and a key or a case is never sent on. Put the final address in url.",
)
BAD_SETTING = Fault(
    Remedy.PAUSE, "bad setting", "One of the tool's settings was rejected. Change or remove it."
)
BAD_PATH = Fault(
    Remedy.PAUSE, "bad answer path", "A path does not fit the reply. Correct answer or paths."
)
MISSING_PROGRAM = Fault(
    Remedy.PAUSE,
    "missing program",
    "The program could not start. Install it, give files in command by their full path, and name "
    "the folder of any other file that it needs in read.",
)
NO_SEAL = Fault(Remedy.PAUSE, "no seal", "")
SEALED_OFF = Fault(Remedy.PAUSE, "sealed off", "The program runs in a seal.")
SERVER_FEATURE = Fault(
    Remedy.PAUSE,
    "bad setting",
    "The agent's calls let the vendor search or fetch, which could find the real fix, so the "
    "relay refuses them. Turn that off in the agent's own settings.",
)
NOT_RELAYED = Fault(
    Remedy.PAUSE, "bad setting", "The relay passes only calls of a model, in JSON. Check url."
)
CACHED = Fault(
    Remedy.PAUSE,
    "cached reply",
    "The reply came from a gateway's cache, so it is no new run. Turn that cache off for this key.",
)
PROMPT_CUT = Fault(
    Remedy.PAUSE,
    "prompt cut",
    "The server cut the prompt, so the model did not see the whole case. Give it a larger context "
    "(for Ollama, OLLAMA_CONTEXT_LENGTH).",
)
NO_FOLDER = Fault(
    Remedy.PAUSE,
    "no temporary folder",
    "The temporary folder cannot be written. Free some space, or set TMPDIR.",
)
NO_VERSION = Fault(
    Remedy.PAUSE, "no version", "version_command must print a version and exit with 0. Correct it."
)
NO_CHECKOUT = Fault(
    Remedy.PAUSE, "repository fault", "The case's repository or its check could not be used."
)
NO_HARBOR = Fault(Remedy.PAUSE, "harbor fault", "Harbor, its environment or the image failed.")
INTERRUPTED = Fault(Remedy.WAIT, "interrupted", "The worker was stopped during the call.")
INTERNAL = Fault(Remedy.PAUSE, "internal error", "Blindtrial failed while calling it. See the log.")

# The server turned the request down, which is the case's doing unless it happens to them all.
REJECTIONS = (TOO_LONG.cause, MODERATED.cause, REJECTED.cause)

_QUOTA_CODE = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)"
    r"|usage_limit_exceeded|billing_(error|hard_limit|not_active)|budget_exceeded"
)
_QUOTA = re.compile(
    r"credit balance|insufficient (credit|balance|funds)|out of credit|spend(ing)? limit"
    r"|api usage limit|budget has been exceeded"
)
_KEY = re.compile(
    r"(invalid|incorrect|missing|no)[ _](x-)?api[ _-]?key|api[ _]key (is )?(not valid|invalid"
    r"|expired|missing|not set)|authentication[_ ](error|failed)|permission_error|not logged in"
    r"|unauthori[sz]ed"
)
_LENGTH = re.compile(
    r"context[ _]?(length|size|window|limit)|(prompt|input|request|message|string)s?[ _](is )?too"
    r"[ _](long|large)|maximum (model|prompt) length|input token(s exceed| count)"
    r"|string_above_max_length"
)
_MODERATION = re.compile(r"moderation|flagged|content[ _](filter|policy|management)|guardrail")
_MODEL = re.compile(
    r"model_not_found|not_found_error|(unknown|invalid|no such) model|not a valid model"
    r"|\bmodel (\S{1,100} )?(is |was |has been )?(not found|does not exist|decommissioned)"
)
_SETTING = re.compile(
    r"(unsupported|unknown|unrecognized|unexpected)[ _](parameter|value|field|request arg|keyword)"
    r"|extra (inputs|fields) (are )?not permitted|field required|missing.required|anthropic-version"
    r"|\b(temperature|top_p|top_k|max_tokens|max_completion_tokens|reasoning_effort)\b"
    r"|system (role|message|prompt)s? (is |are )?not supported|instruction is not enabled"
)
_BUSY = re.compile(r"rate[ _]?limit|too many requests|resource_exhausted|exceeded your \w+ quota")


@contextmanager
def pausing() -> Iterator[None]:
    """A fault of a repository or of this machine says nothing about the tool."""
    try:
        yield
    except Refused as error:
        raise NO_CHECKOUT.error(str(error)) from None
    except OSError as error:
        raise NO_FOLDER.error(f"{error.strerror}.") from None


def without_advice(message: str) -> str:
    """The server's own words, for when a pattern shows that the advice was wrong."""
    for fault in (TOO_LONG, MODERATED, REJECTED, RATE_LIMIT):
        message = message.removeprefix(fault.advice)
    return message.strip()


def _says(pattern: re.Pattern[str], complaint: str, sent: str) -> bool:
    """Cases are logs full of such words, and a complaint may quote the case: those do not count."""
    phrases = {found[0] for found in pattern.finditer(complaint.lower())}
    return any(phrase not in sent.lower() for phrase in phrases)


def of_connection(error: Exception, url: str) -> ToolError:
    said = excerpts.cut(str(error) or type(error).__name__, 400, scrubbed=False)
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        return (BAD_TLS if "SSL" in said else UNREACHABLE).error(f"Tried {url}: {said}")
    return DROPPED.error(said)


def of_response(
    status: int, headers: Mapping[str, str], error: Any, sent: str, extras: Collection[str] = ()
) -> ToolError:
    """Class an error, which may have come inside a success."""
    if isinstance(error, list) and error:  # Gemini wraps its error in a list
        error = error[0]
    error = dig(error, "error") or error
    inner = as_count(dig(error, "code")) or 0
    codes = (dig(error, "type"), dig(error, "code"), dig(error, "details", "error_code"))
    wait = retry_after(headers, error)
    fault = _classify(
        inner if status < 300 and 400 <= inner < 600 else status,
        as_text(error)[:10_000],
        sent,
        codes=" ".join(map(as_text, codes)),
        param=as_text(dig(error, "param")),
        extras=extras,
        wait=wait is not None,
    )
    if fault is REJECTED and headers.get("x-should-retry") == "true":
        fault = SERVER_ERROR
    said = excerpts.cut(as_text(dig(error, "message") or error).strip(), 400, scrubbed=False)
    return fault.error(f"HTTP {status}: {said or 'no text'}", wait)


def _classify(
    status: int,
    complaint: str,
    sent: str,
    *,
    codes: str,
    param: str,
    extras: Collection[str],
    wait: bool,
) -> Fault:
    """Class an HTTP error.

    `codes` and `param` are the error's own fields, `extras` the body fields that every case is
    sent with, and `wait` says that the server named a time to retry.
    """

    def says(pattern: re.Pattern[str]) -> bool:
        return _says(pattern, codes, "") or _says(pattern, complaint, sent)

    if 300 <= status < 400:
        return REDIRECTED
    if says(_QUOTA_CODE):
        return NO_CREDIT
    if status in (402, 429):
        if not wait and (status == 402 or says(_QUOTA)):
            return NO_CREDIT
        return RATE_LIMIT
    if status in (401, 407):
        return BAD_KEY
    if status == 413:
        return TOO_LONG
    if says(_BUSY) and not says(_LENGTH):  # gateways pass a limit on under other statuses
        return NO_CREDIT if says(_QUOTA) else RATE_LIMIT
    if status == 408:
        return TIME_OUT
    if status in (409, 425) or status >= 500:
        return SERVER_ERROR
    if status in (404, 405, 410):
        return NOT_FOUND
    if status == 403:
        return MODERATED if says(_MODERATION) else NO_CREDIT if says(_QUOTA) else BAD_KEY
    for pattern, fault in (
        (_QUOTA, NO_CREDIT),
        (_LENGTH, TOO_LONG),
        (_MODERATION, MODERATED),
        (_KEY, BAD_KEY),
        (_MODEL, NOT_FOUND),
    ):
        if says(pattern):
            return fault
    if status < 300:  # an error inside a success, with no status of its own
        return SERVER_ERROR
    about_the_case = param.startswith(("messages", "prompt", "input"))
    names_an_extra = any(says(re.compile(rf"\b{re.escape(name.lower())}\b")) for name in extras)
    if status in (406, 415) or (not about_the_case and (param or names_an_extra or says(_SETTING))):
        return BAD_SETTING
    return REJECTED


_CANNOT_START = re.compile(r"can't open file|no module named|cannot find module")
_NO_NETWORK = re.compile(
    r"connection (refused|error)|(could not|couldn't|failed to|unable to) (resolve|connect)"
    r"|name resolution|network is unreachable|econnrefused|enotfound|eai_again|fetch failed"
)
_USAGE = re.compile(r"(unknown|unrecognized|no such) (option|argument|flag)|arguments are required")


_IN_LAST_WORDS = (
    (_QUOTA_CODE, NO_CREDIT),
    (_QUOTA, NO_CREDIT),
    (_KEY, BAD_KEY),
    (_LENGTH, TOO_LONG),
    (_BUSY, RATE_LIMIT),
)


def tells_of_no_network(complaint: str, sent: str) -> bool:
    return _says(_NO_NETWORK, complaint, sent)


def of_exit(code: int, complaint: str, sent: str, *, relayed: bool) -> ToolError:
    """Without a relay, only an agent's last words tell a fault of the account from a crash."""
    signs = [
        *(() if relayed else _IN_LAST_WORDS),
        (_CANNOT_START, MISSING_PROGRAM),
        (_USAGE, BAD_SETTING),
    ]
    fault = next((fault for sign, fault in signs if _says(sign, complaint, sent)), PROGRAM_FAILED)
    if code in (126, 127):
        fault = MISSING_PROGRAM
    return fault.error(f"Exit code {code}: {complaint or 'no output'}")


def retry_after(headers: Mapping[str, str], error: Any = None) -> float | None:
    """The seconds that the server asks us to wait, if it names a usable time."""
    delays = [dig(part, "retryDelay") for part in items(error, "details")]
    for text, per_second in (
        (headers.get("retry-after-ms", ""), 1000),
        (headers.get("retry-after", ""), 1),
        *((as_text(delay).removesuffix("s"), 1) for delay in delays),  # Google's RetryInfo
    ):
        try:
            seconds = float(text) / per_second
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return min(seconds, LONGEST_WAIT)
    until = _http_date(headers.get("retry-after", ""))
    if until is None:
        return None
    # Measured on the server's own clock, which may differ from ours.
    now = _http_date(headers.get("date", "")) or datetime.now(UTC)
    return min(max((until - now).total_seconds(), 0), LONGEST_WAIT)


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def required(secrets: Mapping[str, str], name: str) -> str:
    if value := secrets.get(name, "").strip():
        return value
    raise MISSING_KEY.error(f"Set {name} in the environment or in .env.")
