"""Decide what a failed call calls for: a wait, another try, a failed run or a pause."""

import math
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import Any

import httpx

from trial.errors import Refused
from trial.text import excerpts
from trial.tools.base import UNCOUNTED, Remedy, ToolError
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

    def broke_off(self, detail: str = "") -> ToolError:
        """For a call that the server may have billed, without telling its tokens."""
        return replace(self.error(detail), usage=UNCOUNTED)


_wait = partial(Fault, Remedy.WAIT)
RATE_LIMIT = _wait("rate limit", "The server asks for fewer calls.")
INTERRUPTED = _wait("interrupted", "The worker was stopped during the call.")

_retry = partial(Fault, Remedy.RETRY)
SERVER_ERROR = _retry("server error", "The server failed. If it lasts, read its log.")
TIME_OUT = _retry("time-out", "No answer came in time. If it lasts, raise timeout.")
DROPPED = _retry("connection dropped", "The connection broke. If it lasts, check the server.")
BAD_REPLY = _retry("bad reply", "The reply holds no answer. If it lasts, check url and kind.")
BLANK = _retry(
    "blank reply",
    "The reply has no text and no output tokens. If it lasts, check the server behind the gateway.",
)
ABORTED = _retry(
    "aborted reply", "The server gave up during the answer. If it lasts, read its log."
)
PROGRAM_FAILED = _retry(
    "program failed",
    "The program failed. If it ends this way after answering, add its code to answer_exit_codes.",
)

_fail = partial(Fault, Remedy.FAIL)
TOO_LONG = _fail(
    "input too long",
    "The case is too long for this tool. Shorten it, or give the model a larger context.",
)
TOO_LARGE = _fail("reply too large", "The reply is too large. Set an output limit.")
MODERATED = _fail("moderation", "The server's content filter blocked this case.")
REJECTED = _fail("request rejected", "The server rejected this case.")

_pause = partial(Fault, Remedy.PAUSE)
LASTING_LIMIT = _pause(
    "rate limit",
    "Its rate limit has not lifted in five minutes. Wait for it, or raise the account's quota.",
)
MISSING_KEY = _pause("missing key", "A variable that the tool needs is not set.")
BAD_KEY = _pause(
    "bad key",
    "The key was not accepted. Check that api_key_env names its variable, and the key's rights.",
)
NO_CREDIT = _pause("no credit", "The account is out of credit. Add some, or raise its quota.")
UNREACHABLE = _pause(
    "unreachable",
    "The server is unreachable. Start it, or check url (http or https) and the network.",
)
BAD_TLS = _pause(
    "unreachable",
    "No secure connection could be made. Check that the server speaks https, and name a private "
    "certificate authority in SSL_CERT_FILE.",
)
BAD_NETWORK = _pause("bad setting", "A setting of the network is faulty.")
NOT_FOUND = _pause("not found", "The server knows no such address or model. Check url and model.")
REDIRECTED = _pause(
    "redirected",
    "The server redirects, and a key or a case is never sent on. Put the final address in url.",
)
BAD_SETTING = _pause("bad setting", "One of the tool's settings was rejected. Change or remove it.")
BAD_PATH = _pause("bad answer path", "A path does not fit the reply. Correct answer or paths.")
MISSING_PROGRAM = _pause(
    "missing program",
    "The program could not start. Install it, give files in command by their full path, and name "
    "the folder of any other file that it needs in read.",
)
CHANGED = _pause("settings changed", "")
NO_SEAL = _pause("no seal", "")
SEALED_OFF = _pause("sealed off", "The program runs in a seal.")
SERVER_FEATURE = _pause(
    "bad setting",
    "The agent's calls let the vendor search or fetch, which could find the real fix, so the "
    "relay refuses them. Turn that off in the agent's own settings.",
)
NOT_RELAYED = _pause("bad setting", "The relay passes only calls of a model, in JSON. Check url.")
CACHED = _pause(
    "cached reply",
    "The reply came from a gateway's cache, so it is no new run. Turn that cache off for this key.",
)
PROMPT_CUT = _pause(
    "prompt cut",
    "The server cut the prompt, so the model did not see the whole case. Give it a larger context "
    "(for Ollama, OLLAMA_CONTEXT_LENGTH).",
)
NO_FOLDER = _pause(
    "no temporary folder", "The temporary folder cannot be written. Free some space, or set TMPDIR."
)
NO_VERSION = _pause(
    "no version", "version_command must print a version and exit with 0. Correct it."
)
NO_CHECKOUT = _pause("repository fault", "The case's repository or its check could not be used.")
NO_HARBOR = _pause("harbor fault", "Harbor, its environment or the image failed.")
INTERNAL = _pause("internal error", "Blindtrial failed while calling it. See the log.")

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
        raise NO_FOLDER.error(f"{error}.") from None


def without_advice(message: str) -> str:
    """The server's own words, for when a pattern shows that the advice was wrong."""
    for fault in (TOO_LONG, MODERATED, REJECTED, RATE_LIMIT):
        message = message.removeprefix(fault.advice)
    return message.strip()


def _says(pattern: re.Pattern[str], complaint: str, sent: str) -> bool:
    """Cases are logs full of such words, and a complaint may quote the case: those do not count."""
    phrases = {found[0] for found in pattern.finditer(complaint.lower())}
    return any(phrase not in sent.lower() for phrase in phrases)


def quoted(said: str) -> str:
    return excerpts.cut(said.strip(), 400, scrubbed=False) or "no text"


def of_connection(error: Exception, url: str) -> ToolError:
    said = quoted(str(error) or type(error).__name__)
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        return (BAD_TLS if "SSL" in said else UNREACHABLE).error(f"Tried {url}: {said}")
    return DROPPED.broke_off(said)


def of_response(
    response: httpx.Response, error: Any, sent: str, extras: Collection[str] = ()
) -> ToolError:
    """Class an error, which may have come inside a success.

    `extras` are the body fields that every case is sent with.
    """
    if isinstance(error, list) and error:  # Gemini wraps its error in a list
        error = error[0]
    error, status = dig(error, "error") or error, response.status_code
    said = f"HTTP {status}: {quoted(as_text(dig(error, 'message') or error))}"
    if status < 300 and 400 <= (inner := as_count(dig(error, "code")) or 0) < 600:
        status = inner
    wait = retry_after(response.headers, error)
    fault = _classify(status, error, sent, extras, names_a_wait=wait is not None)
    if fault is REJECTED and response.headers.get("x-should-retry") == "true":
        fault = SERVER_ERROR
    return fault.error(said, wait)


def _classify(
    status: int, error: Any, sent: str, extras: Collection[str], *, names_a_wait: bool
) -> Fault:
    complaint, param = as_text(error)[:10_000], as_text(dig(error, "param"))
    codes = (dig(error, "type"), dig(error, "code"), dig(error, "details", "error_code"))

    def says(pattern: re.Pattern[str]) -> bool:
        return _says(pattern, " ".join(map(as_text, codes)), "") or _says(pattern, complaint, sent)

    if 300 <= status < 400:
        return REDIRECTED
    if says(_QUOTA_CODE):
        return NO_CREDIT
    if status in (402, 429):
        return NO_CREDIT if not names_a_wait and (status == 402 or says(_QUOTA)) else RATE_LIMIT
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
        with suppress(ValueError):
            if 0 <= (seconds := float(text) / per_second) < math.inf:
                return min(seconds, LONGEST_WAIT)
    until, now = (parsedate_tz(headers.get(name, "")) for name in ("retry-after", "date"))
    with suppress(ValueError, OverflowError):
        if until:  # measured on the server's own clock, which may differ from ours
            seconds = mktime_tz(until) - (mktime_tz(now) if now else time.time())
            return min(max(seconds, 0), LONGEST_WAIT)
    return None


def required(secrets: Mapping[str, str], name: str) -> str:
    if value := secrets.get(name, "").strip():
        return value
    raise MISSING_KEY.error(f"Set {name} in the environment or in .env.")
