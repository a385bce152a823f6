"""`gate` and `calibrate`: an assistant at work on a closed trial."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from bot import planning
from bot.cli.run import work_off
from bot.cli.shell import AsJson, TrialNumber, print_json, wired, write_private
from bot.report.calibration import calibration_json, calibration_sections
from bot.report.document import plain, section
from bot.report.gate import gate_json, gate_sections, gate_warnings, headline, junit
from db import StorageError
from db.tables.trials import Trial, TrialKind, TrialState
from trial import trials, watch
from trial.errors import Refused
from trial.results import assisted
from trial.results.gate import DEFAULT_MARGIN, GateOutcome, GateResult

log = logging.getLogger(__name__)

AssistantName = Annotated[
    str, Option(metavar="NAME", help="A tool of the settings, or check for a repository's tests.")
]

_EXIT_CODES = {GateOutcome.NOT_WORSE: 0, GateOutcome.WORSE: 1, GateOutcome.UNKNOWN: 3}
_CASES_SHOWN = 20


def calibrate(trial: TrialNumber, assistant: AssistantName, as_json: AsJson = False) -> None:
    with wired() as services:
        with services.database.read() as session:
            source = trials.get(session, trial)
            plan = watch.calibration_plan(session, source, assistant, services.toolbox)
        with services.database.write() as session:
            started_id = watch.start_calibration(session, plan, services.clock.now()).id
        work_off(services, [started_id])
        with services.database.read() as session:
            started = session.get_one(Trial, started_id)
            if started.state != TrialState.ENDED:
                cause = watch.why_unfinished(session, started)
                raise Refused(f"{cause} The same command goes on from the marks given so far.")
            found = assisted.calibration(session, started)
    if as_json:
        print_json(calibration_json(found, assistant))
    else:
        print(plain(calibration_sections(found, assistant)))


def gate(
    trial: TrialNumber,
    assistant: AssistantName,
    margin: Annotated[
        float, Option(metavar="POINTS", help="The fall to rule out, in percentage points.")
    ] = DEFAULT_MARGIN,
    budget: Annotated[
        str | None, Option(metavar="AMOUNT", help="In place of the trial's budget, or none.")
    ] = None,
    as_json: AsJson = False,
    junit_file: Annotated[
        Path | None, Option("--junit", metavar="FILE", help="Also write JUnit XML.")
    ] = None,
) -> None:
    """Exits with 0 if a fall is ruled out, 1 if a tool is worse or has a new veto, else 3."""
    if not 1 <= margin <= 99:
        raise BadParameter("Give 1 to 99 points, as in --margin 20.", param_hint="--margin")
    # No fault may exit with 1, which tells CI that the tool got worse.
    result = GateResult(trial=trial, assistant=assistant, margin=margin)
    try:
        result = _run_gate(trial, assistant, margin, budget)
    except Refused as error:
        result.fault = error.with_step(in_shell=True)
    except StorageError as error:
        result.fault = str(error)
    except KeyboardInterrupt:
        result.fault = "It was stopped before its calls ended."
    except Exception as error:
        log.exception("The gate broke")
        result.fault = f"Blindtrial itself failed ({type(error).__name__}). See its log."
    if as_json:
        print_json(gate_json(result))
    else:
        print(plain([section(headline(result)), *gate_sections(result, _CASES_SHOWN)]))
    code = _EXIT_CODES[result.outcome]
    if junit_file:
        try:
            write_private(junit_file, junit(result))
        except Refused as error:
            print(f"Error: {error}", file=sys.stderr)
            code = code or _EXIT_CODES[GateOutcome.UNKNOWN]
    sys.exit(code)


def _run_gate(number: int, assistant: str, margin: float, budget: str | None) -> GateResult:
    with wired() as services:
        proposal = planning.propose_gate(services, number, assistant, budget)
        for warning in gate_warnings(proposal, margin):
            print(f"Warning: {warning}", file=sys.stderr)
        with services.database.write() as session:
            now = services.clock.now()
            gate_id = watch.start_gate(session, TrialKind.GATE, proposal, now, services.rng).id
        work_off(services, [gate_id])
        with services.database.write() as session:
            started = session.get_one(Trial, gate_id)
            return watch.finish_gate(session, started, services.clock.now(), margin)
