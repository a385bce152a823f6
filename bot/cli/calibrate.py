"""`blindtrial calibrate`."""

from bot import planning
from bot.cli.run import work_off
from bot.cli.shell import print_json, wired
from bot.report.calibration import calibration_json, calibration_sections
from bot.report.document import plain
from db.tables.trials import Trial, TrialState
from trial import trials
from trial.errors import Refused
from trial.plan.choices import Choices
from trial.watch import calibration, side_trials


def calibrate(number: int, assistant: str, as_json: bool) -> None:
    with wired() as services:
        kit = planning.equip(services, Choices(same_as=number, assistant=assistant))
        with services.database.write() as session:
            source = trials.get(session, number)
            side_id = calibration.start(session, source, kit, services.clock.now()).id
        work_off(services, [side_id])
        with services.database.write() as session:
            side = session.get_one(Trial, side_id)
            if side.state != TrialState.ENDED:
                cause = side_trials.fault(session, side) or "It was stopped."
                raise Refused(f"{cause} The same command goes on from the marks given so far.")
            found = calibration.result(session, side)
            side_trials.remove(session, side)
    if as_json:
        print_json(calibration_json(found, assistant))
    else:
        print(plain(calibration_sections(found, assistant)))
