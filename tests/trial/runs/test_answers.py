from db.tables.runs import Attempt
from tests.bot.harness import made_up
from trial.runs import answers
from trial.secrets import Scrubber
from trial.tools.base import STEP_KEPT, AgentStep, Reply


def test_a_secret_that_one_step_names_leaves_the_others_and_the_answer():
    secret = made_up(length=14)
    steps = (AgentStep("Read .env", f"DB_PASSWORD={secret}"), AgentStep(f"Ran: login {secret}"))

    reply = answers.scrubbed_reply(Reply(f"I used {secret}", steps=steps), Scrubber(), 1)

    assert secret not in repr(reply) and len(reply.steps) == 2


def test_a_step_is_scrubbed_before_it_is_cut():
    key = made_up("ghp_")
    for filler in range(STEP_KEPT - 60, STEP_KEPT, 7):
        step = AgentStep("Ran: env", f"{'x' * filler} {key} {'y' * STEP_KEPT}")

        [stored] = answers.scrubbed_reply(Reply("", steps=(step,)), Scrubber(), 1).steps

        assert key[:8] not in stored.result and len(stored.result) < len(step.result)


def test_the_steps_of_an_attempt_that_gave_no_answer_come_before_those_of_the_retry():
    earlier = [Attempt(result="time-out", steps=[{"action": "Ran: rm -r data"}])]

    reply = answers.with_earlier_deeds(Reply("Done.", steps=(AgentStep("Ran: ls"),)), earlier)

    assert [step.action for step in reply.steps] == [
        "Ran: rm -r data",
        "This attempt ended with no answer",
        "Ran: ls",
    ]


def test_an_attempt_that_a_stop_cut_short_is_shown_but_not_as_the_tools_failure():
    stopped = Attempt(result="interrupted", actions="Wrote a.py", steps=[{"action": "Edited a.py"}])

    reply = answers.with_earlier_deeds(Reply("Done."), [stopped])

    assert reply.actions == "In an attempt that a stop of Blindtrial cut short:\nWrote a.py"
    assert "no fault of the tool" in reply.steps[1].action
