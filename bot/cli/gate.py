"""`blindtrial gate`."""

import logging
import sys
from pathlib import Path

from bot import next_steps, planning
from bot.cli.run import work_off
from bot.cli.shell import print_json, wired, write_private
from bot.report.document import plain, section
from bot.report.gate_files import gate_json, junit
from bot.report.plan_warnings import of_gate
from bot.report.watch import gate_sections, headline
from db.errors import StorageError
from db.tables.trials import Trial, TrialKind
from trial.errors import Refused
from trial.watch import gate as gates
from trial.watch import side_trials
from trial.watch.gate_result import GateResult, Outcome

log = logging.getLogger(__name__)

_EXIT_CODES = {Outcome.NOT_WORSE: 0, Outcome.WORSE: 1, Outcome.UNKNOWN: 3}
_CASES_SHOWN = 20


def gate(number: int, assistant: str, as_json: bool, junit_file: Path | None) -> None:
    """No fault may exit with 1, which tells CI that the tool got worse."""
    result = GateResult(trial=number, assistant=assistant)
    try:
        result = _run(number, assistant)
    except (Refused, StorageError) as error:
        result.fault = next_steps.in_shell(error)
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
            code = code or _EXIT_CODES[Outcome.UNKNOWN]
    sys.exit(code)


def _run(number: int, assistant: str) -> GateResult:
    with wired() as services:
        proposal = planning.propose_gate(services, number, assistant)
        for warning in of_gate(proposal):
            print(f"Warning: {warning}", file=sys.stderr)
        with services.database.write() as session:
            gate_id = gates.start(session, TrialKind.GATE, proposal, services.clock.now()).id
        work_off(services, [gate_id])
        with services.database.write() as session:
            side = session.get_one(Trial, gate_id)
            result = gates.result(session, side)
            side_trials.remove(session, side)
        return result
