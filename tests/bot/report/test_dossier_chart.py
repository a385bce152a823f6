from itertools import combinations

import pytest
from matplotlib.figure import Figure

from bot.cli.reports import link_to_chart
from bot.report import drawing
from bot.report.chart import picture
from bot.report.dossier import dossier
from bot.report.drawing import Picture, Plotted, ToolLine
from tests.bot.chat.trials.test_screening import app, screened, team  # noqa: F401
from tests.bot.harness import labels
from tests.bot.report.closing import page_of
from trial import trials
from trial.errors import Refused
from trial.report import report


async def test_a_screening_shows_solved_against_cost_in_chat_dossier_and_terminal(
    team,  # noqa: F811
    tmp_path,
    monkeypatch,
    capsys,
):
    message = await screened(team)
    monkeypatch.chdir(tmp_path)
    with team.services.database.read() as session:
        found = report(session, trials.get(session))

    shown = picture(found, "USD")
    link_to_chart(found, team.services.settings)

    assert shown.cost_axis == "Cost per correct case, USD"
    costs = [tool.cost for tool in shown.tools]
    assert [cost.value for cost in costs] == pytest.approx([1, 0.8 / 3, 1.6])
    assert all(cost.low <= cost.value < cost.high for cost in costs)
    file = tmp_path / "blindtrial-trial-1.png"
    assert file.as_uri() in capsys.readouterr().out
    assert file.read_bytes() in [each.file for each in team.from_bot(message.chat_id)]
    assert "Marks" not in labels(message) and "judges agree" not in await page_of(team)


async def test_a_screening_has_no_dossier_while_people_score_its_answers(team):  # noqa: F811
    await screened(team)
    await team.lock("/trial answers=1 judges=1")

    with team.services.database.read() as session, pytest.raises(Refused, match="stay hidden"):
        dossier(session, report(session, trials.get(session, 1)), team.services.settings)


@pytest.mark.parametrize("costs", [[0.4], [0.4, 0.4, None], [0.4] * 8, [0, 3, 0.004, None, None]])
def test_every_tool_has_a_number_of_its_own_and_an_unknown_cost_has_no_place_on_the_axis(costs):
    solved = Plotted(70, 100, 100)
    spans = [None if c is None else Plotted(c / 2, c, c * 2) for c in costs]
    tools = [ToolLine("", "pass", "", solved, (), span, "") for span in spans]
    figure = Figure((drawing._WIDTH, 4), drawing._DPI)

    drawing._solved_against_cost(figure, Picture("", 70, tools, (), "x", ()), 0.1, 0.7)

    dots = [line.get_xdata()[0] for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert dots == [cost for cost in costs if cost is not None]
    spots = [badge.xyann for badge in figure.artists]
    assert len(spots) == (len(costs) if len(costs) > 1 else 0)
    assert all(abs(complex(*a) - complex(*b)) > 12 for a, b in combinations(spots, 2))


@pytest.mark.parametrize("rate", [66.7, 70, 72])
def test_a_number_keeps_to_its_tools_side_of_the_labelled_bar(rate):
    tools = [ToolLine("", "fail", "", Plotted(30, rate, 90), (), Plotted(1, 2, 3), "")] * 3
    figure = Figure((drawing._WIDTH, 4), drawing._DPI)

    drawing._solved_against_cost(figure, Picture("", 70, tools, (), "x", ()), 0.1, 0.7)

    plane = figure.axes[0]
    bar = plane.transData.transform((1, 70))[1] * 72 / drawing._DPI
    assert [badge.xyann[1] > bar for badge in figure.artists] == [rate >= 70] * 3
    assert "bar\n70%" in [label.get_text() for label in plane.get_yticklabels()]
