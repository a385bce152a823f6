import asyncio
from datetime import timedelta

import httpx
import pytest

from bot.http import http_routes
from bot.settings import API_TOKEN
from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, GROUP, HTTP_TOKEN, OWNER, free_port, made_up
from trial.errors import Refused

CONTEXT = "Deploys go through the canary cluster in Frankfurt"
SIGNAL = {"topicId": 1, "contextText": CONTEXT}
COVER = "Remember that deploys go through the Frankfurt canary cluster."


AUTHORIZED = {"Authorization": f"Bearer {HTTP_TOKEN}"}


@pytest.fixture
async def api(team):
    """In this process. One test below goes through the port."""
    routes = httpx.ASGITransport(http_routes(team.services, team.app.relay, HTTP_TOKEN))
    async with httpx.AsyncClient(
        transport=routes, base_url="http://bot", headers=AUTHORIZED
    ) as api:
        yield api


async def metrics(api, **scope):
    return (await api.get("/usher/metrics", params=scope)).json()["metrics"]


async def test_the_routes_do_not_start_without_a_token(bare):
    del bare.secrets[API_TOKEN]

    with pytest.raises(Refused, match=API_TOKEN):
        await bare.start(api_port=free_port())


async def test_every_route_wants_the_token(api):
    paths = (await api.get("/openapi.json")).json()["paths"]
    routes = [(method, path.replace("{topicId}", "1")) for path in paths for method in paths[path]]

    for header in ("", "Bearer wrong", f"Basic {HTTP_TOKEN}", "Bearer é".encode()):
        for method, path in routes:
            response = await api.request(method, path, headers={"Authorization": header}, json={})
            assert response.status_code == 401
    assert len(routes) == 6


async def test_a_signal_is_fired_once_and_credited_in_its_own_topic_only(api):
    assert (await metrics(api))["precision"] is None
    for _ in range(2):
        await api.post("/usher/signals", json=SIGNAL | {"id": "a", "reason": "faded"})
    await api.post("/usher/signals", json=SIGNAL | {"topicId": 5})

    await api.post("/usher/replies", json={"topicId": 1, "text": COVER})

    [signal] = (await api.get("/usher/signals?topicId=1")).json()["signals"]
    assert (signal["acted"], signal["actedVia"], signal["chatId"]) == (True, "use", GROUP)
    assert signal["actedAt"] > signal["at"]
    assert [(await metrics(api, topicId=n))["precision"] for n in (1, 5, 9)] == [1, 0, None]
    assert (await metrics(api)).items() >= {"fired": 2, "acted_by_use": 1, "precision": 0.5}.items()


async def test_time_is_the_events_own(api, team):
    def ago(hours):
        return {"at": (team.clock.now() - timedelta(hours=hours)).isoformat()}

    await api.post("/usher/replies", json={"topicId": 1, "text": COVER} | ago(1))
    for hours in (0.5, 2, 8):
        await api.post("/usher/signals", json=SIGNAL | ago(hours))

    signals = (await api.get("/usher/signals")).json()["signals"]
    assert [signal["acted"] for signal in signals] == [False, True, False]


async def test_a_signal_is_credited_once_when_a_reply_and_a_correction_race(api):
    topics = range(1, 9)
    for topic in topics:
        await api.post("/usher/signals", json=SIGNAL | {"topicId": topic})
    said = {"/usher/replies": COVER, "/usher/messages": f"No, that's wrong. {COVER}"}

    await asyncio.gather(
        *(api.post(p, json={"topicId": t, "text": said[p]}) for t in topics for p in said)
    )

    found = await metrics(api)
    assert (
        found["acted"]
        == found["acted_by_use"] + found["acted_by_miss"]
        == found["corrections"]
        == 8
    )


async def test_a_correction_in_chat_credits_a_signal_fired_within_the_same_second(api, team):
    team.clock.advance(seconds=0.4)
    await api.post("/usher/signals", json=SIGNAL)

    await team.post(f"/correct {CONTEXT}", BEN)

    assert (await metrics(api))["acted_by_miss"] == 1


async def test_a_reply_is_sent_as_text_and_only_a_genuine_delivered_one_credits(api, team):
    await api.post("/usher/signals", json=SIGNAL)
    for flag in ("isProxy", "isSystemTemplate"):
        await api.post("/telegram/reply/1", json={"text": COVER, "metadata": {flag: True}})
    team.world.close_topic(GROUP, None)
    failed = await api.post("/telegram/reply/1", json={"text": COVER})
    lost = await api.post("/telegram/reply/404", json={"text": COVER})
    team.world.chats[GROUP].general_closed = False
    team.world.interfere = lambda method, _: Fault() if method == "sendMessage" else None
    down = await api.post("/telegram/reply/1", json={"text": COVER})
    team.world.interfere = None
    assert (failed.status_code, lost.status_code, down.status_code) == (502, 502, 502)
    assert (await metrics(api))["acted"] == 0

    await api.post("/telegram/reply/1", json={"text": f"<b>{COVER} {made_up('ghp_')}"})

    assert team.last(GROUP).text == f"<b>{COVER} [TOKEN_1]"
    assert (await metrics(api))["acted_by_use"] == 1


BAD_FIELDS = [
    ({"topicId": "x"}, "topicId"),
    ({"topicId": 2**40}, "topicId"),
    ({"contextText": " "}, "contextText"),
    ({"contextText": None}, "contextText"),
    ({"at": "soon"}, "at"),
    ({"at": "0001-01-01T00:00:00+10:00"}, "at"),
    ({"at": "2031-01-01T00:00:00Z"}, "at is 2031-01-01, which is in the future"),
    ({"chatId": -1}, "chatId"),
]


async def test_a_bad_body_gets_a_4xx_that_names_the_field(api):
    for change, field in BAD_FIELDS:
        response = await api.post("/usher/signals", json=SIGNAL | {"reason": "private"} | change)

        assert response.status_code == 422, change
        assert field in response.text and "private" not in response.text


async def test_a_body_over_1_mb_gets_413_with_or_without_a_length(api):
    async def chunks():
        for _ in range(17):
            yield b" " * 2**16

    json = {"Content-Type": "application/json"}
    sized = await api.post("/usher/replies", json={"topicId": 1, "text": "x" * 2**20})
    streamed = await api.post("/usher/replies", content=chunks(), headers=json)
    broken = await api.post(
        "/usher/replies", content=b'{"topicId":1,"text":"\\ud800 \\u0000"}', headers=json
    )

    assert (sized.status_code, streamed.status_code) == (413, 413)
    assert broken.status_code < 500


async def test_a_reply_that_only_repeats_the_last_message_earns_nothing(api):
    await api.post("/usher/messages", json={"topicId": 1, "text": f"{CONTEXT}?"})
    await api.post("/usher/signals", json=SIGNAL)

    for text, credited in ((CONTEXT, []), (COVER, [1])):
        reply = await api.post("/usher/replies", json={"topicId": 1, "text": text})
        assert reply.json()["credited"] == credited


CREDITED_VIA = [
    ({"replyTo": "tool"}, "miss"),
    ({"reply_to_text": "Push to main."}, "miss"),
    ({"replyToText": COVER}, None),
    ({"replyTo": "person"}, None),
    ({}, None),
]


async def test_a_message_may_say_what_it_replies_to(api):
    for number, (replies_to, via) in enumerate(CREDITED_VIA, 1):
        topic = {"topicId": number}
        await api.post("/usher/signals", json=SIGNAL | topic)
        await api.post("/usher/replies", json=topic | {"text": "Push to main."})

        await api.post("/usher/messages", json=topic | {"text": CONTEXT} | replies_to)
        await api.post("/usher/replies", json=topic | {"text": f"Sorry. {COVER}"})

        [signal] = (await api.get("/usher/signals", params=topic)).json()["signals"]
        assert signal["actedVia"] == via, replies_to


async def test_a_reply_in_chat_to_proxied_text_corrects_no_tool(api, team):
    await api.post("/usher/signals", json=SIGNAL)
    for metadata, misses in (({"isProxy": True}, 0), ({}, 1)):
        await api.post("/telegram/reply/1", json={"text": "Push to main.", "metadata": metadata})

        await team.post(CONTEXT, BEN, reply_to=team.last(GROUP).id)

        assert (await metrics(api))["acted_by_miss"] == misses


async def test_names_may_be_spelt_with_underscores(api):
    await api.post("/usher/signals", json={"topic_id": 1, "context_text": CONTEXT})
    for flag in ("is_proxy", "is_system_template"):
        await api.post("/telegram/reply/1", json={"text": COVER, "metadata": {flag: True}})

    assert (await metrics(api, topic_id=1)).items() >= {"fired": 1, "acted": 0}.items()
    assert (await metrics(api, topic_id=7))["fired"] == 0
    assert (await api.get("/usher/signals?topic_id=7")).json()["signals"] == []
    assert (await api.get("/usher/signals?chat_id=-5")).status_code == 422


async def test_a_signal_that_is_dated_a_little_ahead_does_not_stay_on_top(api, team):
    ahead = (team.clock.now() + timedelta(hours=9)).isoformat()
    for more in ({"at": ahead}, {}):
        await api.post("/usher/signals", json=SIGNAL | more)

    assert [each["id"] for each in (await api.get("/usher/signals")).json()["signals"]] == [2, 1]


async def test_a_chat_alone_gives_all_of_its_topics_and_no_others(api, team):
    team.world.add_group(-77, "Second", [OWNER])
    await team.send("/setup", OWNER, -77)
    for more in ({}, {"topicId": 5}, {"chatId": -77}):
        await api.post("/usher/signals", json=SIGNAL | more)

    assert [(await metrics(api, chatId=chat))["fired"] for chat in (GROUP, -77)] == [2, 1]


async def test_early_signals_join_the_first_group_and_times_are_in_the_teams_zone(bare):
    port = free_port()
    await bare.start(api_port=port, timezone="Asia/Tokyo")
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", headers=AUTHORIZED) as api:
        assert (await api.get("/usher/signals", headers={"Authorization": ""})).status_code == 401
        await api.post("/usher/signals", json=SIGNAL | {"at": "2026-12-01T20:00"})
        await bare.join()
        ancient = await api.post("/telegram/reply/1", json={"text": COVER, "at": "1960-01-01"})
        [signal] = (await api.get("/usher/signals?topicId=1")).json()["signals"]

    assert (signal["chatId"], signal["at"]) == (GROUP, "2026-12-01T11:00:00+00:00")
    assert ancient.status_code == 422 and COVER not in bare.heard(GROUP)
