"""Commands that give figures: report, compare, export."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from sqlmodel import Session
from typer import Argument, Option

from bot.cli.shell import AsJson, File, TrialNumber, print_json, wired, write_private
from bot.report import chart as charts
from bot.report import costs, details
from bot.report.compared import compared
from bot.report.data import comparison_json, report_json, usher_json
from bot.report.document import Section, plain
from bot.report.export import export
from bot.report.gate import watch_json, watch_sections
from bot.report.precision import usher_sections
from bot.report.summary import summary
from bot.services import Services
from bot.settings import Settings
from db.tables.trials import TrialState
from trial import trials
from trial.errors import Refused, Step
from trial.report import Report, report
from trial.results import comparison, evidence

_CASES_SHOWN = 200


def show_report(
    number: Annotated[int | None, Argument(metavar="[TRIAL]", help="Default: the newest.")] = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, Option(help="Write the dossier to this file.")] = None,
    brief: Annotated[
        bool, Option("--brief", help="With --html: the first page alone, with no case text.")
    ] = False,
    check: Annotated[bool, Option("--check", help="Exit with 0 only on a pass.")] = False,
    chart: Annotated[Path | None, Option(help="Also write the chart to this PNG file.")] = None,
) -> None:
    if as_json and html:
        raise Refused("Choose one of --json and --html.")
    if brief and not html:
        raise Refused("--brief writes a page, so it needs a file: add --html FILE.")
    with wired() as services, services.database.read() as session:
        needs_trial = number is not None or html or chart or check
        if not (needs_trial or trials.in_state(session, *TrialState)):
            _show_usher_alone(services, as_json)
            return
        found = report(session, trials.get(session, number))
        settings = services.settings
        if html:
            _write_page(session, found, settings, html, brief)
        elif as_json:
            beside = {"currency": settings.currency, "usher": usher_json(services)}
            print_json(report_json(found) | beside | {"watch": watch_json(session, found.trial)})
        else:
            parts = [*summary(found, settings, in_shell=True), *_details(found, settings.currency)]
            parts += watch_sections(session, found.trial, settings.timezone)
            print(plain(parts + usher_sections(services, if_used=found.plan.check_decides)))
        if chart:
            _write_chart(found, settings, chart)
        if not (as_json or html):
            link_to_chart(found, settings, chart)
    if check and not found.passes:
        sys.exit(1)


def compare(
    a: int,
    b: int,
    as_json: AsJson = False,
    tool: Annotated[str | None, Option(help="Only this one; by default, every tool.")] = None,
) -> None:
    with wired() as services, services.database.read() as session:
        found = comparison.compare(session, a, b, tool)
    if as_json:
        print_json(comparison_json(found))
    else:
        print(plain(compared(found, _CASES_SHOWN)))


def export_trial(number: TrialNumber, file: File) -> None:
    with wired() as services, services.database.read() as session:
        content = export(session, trials.get(session, number), file.suffix.lower()[1:])
    write_private(file, content)
    print(f"Wrote trial {number} to {file}.")


def link_to_chart(found: Report, settings: Settings, written: Path | None = None) -> None:
    """A screening is read for its picture, so that one is written unasked."""
    file = written or Path(f"blindtrial-trial-{found.trial.id}.png")
    if not written:
        if not (found.ranking and found.plan.is_screening):
            return
        try:
            _write_chart(found, settings, file)
        except Refused as refusal:  # the figures stand without it
            print(f"\nThere is no chart. {refusal} --chart FILE names one.")
            return
    print(f"\nThe chart: {file.resolve().as_uri()}")


def _write_chart(found: Report, settings: Settings, file: Path) -> None:
    evidence.require_closed(found.trial)
    write_private(file, charts.chart(found, settings.currency))


def _show_usher_alone(services: Services, as_json: bool) -> None:
    """A team may use the usher and never run a trial."""
    usher = usher_json(services)
    if not usher["fired"]:
        raise Refused("There is no trial yet.", Step.START_TRIAL)
    if as_json:
        print_json({"trial": None, "state": None, "tools": [], "usher": usher})
    else:
        print(plain(usher_sections(services, full=True)))


def _write_page(
    session: Session, found: Report, settings: Settings, file: Path, is_brief: bool
) -> None:
    from bot.report.dossier import brief, dossier  # slow to import, and seldom needed

    write_private(file, brief(found, settings) if is_brief else dossier(session, found, settings))
    print(f"Wrote the {'brief' if is_brief else 'dossier'} to {file}.")


def _details(found: Report, currency: str) -> Iterator[Section]:
    """What the chat keeps behind buttons."""
    for result in found.tools:
        yield details.why(result)
        yield from details.checks(result, _CASES_SHOWN)
        if result.marks:
            yield details.marks(result)
        yield costs.of_tool(result, currency)
    yield from costs.of_scoring(found, currency)
