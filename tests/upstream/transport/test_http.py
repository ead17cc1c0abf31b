import asyncio
import json
import time
from email.utils import formatdate

import httpx2
import pytest

from promptshelf.upstream import session
from promptshelf.upstream.errors import NeedsAuth, Refused, TimedOut, UpstreamError
from support.waiting import until

HTTP_WAYS = ["http-legacy", "http-modern", "sse-legacy"]
CHALLENGE = {"status": 401, "headers": {"WWW-Authenticate": 'Bearer realm="mcp"'}}


def rpc_error(status, code, message):
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
    headers = {"Content-Type": "application/json"}
    return {"status": status, "body": json.dumps(body), "headers": headers}


@pytest.mark.parametrize("way", HTTP_WAYS)
@pytest.mark.parametrize("stage", ["*", "prompts/list"])
async def test_an_error_status_is_named_and_passes(scripted, connect, way, stage):
    server = scripted(way)
    connection = connect(server.spec())
    for status in (401, 403, 404, 429, 500, 503):
        server.set(faults={stage: {"status": status}})
        with pytest.raises(UpstreamError, match=f"HTTP {status}") as failure:
            await connection.list_prompts()
        assert isinstance(failure.value, NeedsAuth) == (status == 401)
        assert not isinstance(failure.value, Refused)

    server.set(faults={})
    assert await connection.names() == ["a", "b"]


async def test_retry_after_is_read_in_both_forms(scripted, connect):
    server = scripted("http-modern")
    connection = connect(server.spec())
    in_an_hour = formatdate(time.time() + 3600, usegmt=True)
    cases = {"7": 7, in_an_hour: pytest.approx(3600, abs=120), "soon": None, "9" * 400: 86_400}
    for header, seconds in cases.items():
        server.set(faults={"prompts/get": {"status": 429, "headers": {"Retry-After": header}}})
        with pytest.raises(UpstreamError, match="HTTP 429 Too Many Requests") as failure:
            await connection.get_prompt("a", {})
        assert failure.value.retry_after == seconds
    assert len(server.calls("prompts/get")) == len(cases)


async def test_a_json_rpc_error_under_an_error_status_keeps_its_message(scripted, connect):
    faults = {
        "prompts/get:a": rpc_error(400, -32602, "No city"),
        "prompts/get:b": rpc_error(403, -32000, "Not your prompt"),
    }
    connection = connect(scripted("http-modern", faults=faults).spec())
    with pytest.raises(Refused, match=r"^No city$"):
        await connection.get_prompt("a", {})
    with pytest.raises(UpstreamError, match="HTTP 403 Forbidden: Not your prompt"):
        await connection.get_prompt("b", {})


@pytest.mark.parametrize("way", ["http-modern", "sse-legacy"])
async def test_a_challenge_needs_auth_unless_credentials_were_given(scripted, connect, way):
    server = scripted(way, faults={"*": CHALLENGE})
    with pytest.raises(NeedsAuth):
        await connect(server.spec()).list_prompts()
    with pytest.raises(UpstreamError, match="HTTP 401") as failure:
        await connect(server.spec(headers={"authorization": "Bearer stale"})).list_prompts()
    assert not isinstance(failure.value, NeedsAuth)


@pytest.mark.parametrize("way", HTTP_WAYS)
async def test_headers_and_auth_go_on_every_request(scripted, connect, way):
    server = scripted(way)
    spec = server.spec(headers={"Promptshelf-Via": "shelf-1"})
    connection = connect(spec, auth=httpx2.BasicAuth("a", "b"))
    await connection.list_prompts()
    await connection.close()
    sent = [call["headers"] for call in server.calls()]
    assert {(each["promptshelf-via"], each["authorization"]) for each in sent} == {
        ("shelf-1", "Basic YTpi")
    }


async def test_a_header_that_cannot_be_sent_is_not_quoted(scripted, connect):
    spec = scripted("http-modern").spec(headers={"X-Key": "a\nb"})
    with pytest.raises(UpstreamError, match=r"^A configured header holds a character"):
        await connect(spec).list_prompts()


@pytest.mark.parametrize("way", ["http-modern", "sse-legacy"])
async def test_an_address_that_is_not_mcp_says_so(scripted, connect, way):
    server = scripted(way)
    cases = {
        "text/html .*not an MCP endpoint": {
            "status": 200,
            "headers": {"Content-Type": "text/html"},
        },
        "[Rr]edirect": {
            "status": 302,
            "headers": {"Location": server.url.replace("http", "https")},
        },
    }
    for cause, fault in cases.items():
        server.set(faults={"*": fault})
        with pytest.raises(UpstreamError, match=cause):
            await connect(server.spec()).list_prompts()


async def test_tls_to_a_plain_port_names_tls(scripted, connect):
    server = scripted("http-modern")
    with pytest.raises(UpstreamError, match="TLS handshake failed"):
        await connect(server.spec(url=server.url.replace("http", "https"))).list_prompts()


@pytest.mark.parametrize("way", ["http-legacy", "sse-legacy"])
async def test_a_server_that_never_answers_times_out(scripted, connect, way):
    server = scripted(way, faults={"*": {"hang": True}})
    with pytest.raises(TimedOut):
        await connect(server.spec(), timeout=0.2).list_prompts()


@pytest.mark.parametrize("fault", [{"hang": True}, {"status": 400}, {"status": 500}], ids=str)
async def test_a_server_that_cannot_take_the_probe_works(scripted, connect, monkeypatch, fault):
    monkeypatch.setattr(session, "PROBE_SECONDS", 0.2)
    server = scripted("http-legacy", faults={"server/discover": fault})
    assert await connect(server.spec()).names() == ["a", "b"]


async def test_an_outage_during_the_probe_does_not_select_legacy(scripted, connect):
    server = scripted("http-legacy", faults={"server/discover": {"status": 503}})
    with pytest.raises(UpstreamError, match="HTTP 503"):
        await connect(server.spec()).list_prompts()
    assert not server.calls("initialize")


async def test_only_an_untyped_entry_falls_back_to_sse(scripted, connect):
    server = scripted("sse-legacy")
    with pytest.raises(UpstreamError, match="HTTP 405"):
        await connect(server.spec(transport="http")).list_prompts()
    listing = await connect(server.spec(transport="http", sse_fallback=True)).list_prompts()
    assert listing.server.transport == "sse"


async def test_an_expired_session_is_renewed_for_every_call(scripted, connect):
    server = scripted("http-legacy", faults={"GET": {"status": 405}})
    connection = connect(server.spec())
    await connection.list_prompts()
    await until(lambda: server.calls("GET"))

    server.restart()
    texts = await asyncio.gather(*(connection.text("a", x=str(n)) for n in range(5)))
    assert texts == [f"a\nx: {n}" for n in range(5)]
    assert len(server.calls("initialize")) == 2
    assert connection.changes

    server.restart()
    assert await connection.names() == ["a", "b"]


async def test_a_session_is_renewed_only_once_per_call(scripted, connect):
    expired = rpc_error(400, -32000, "Bad Request: No valid session ID provided")
    server = scripted("http-legacy", faults={"prompts/get": expired})
    with pytest.raises(UpstreamError, match="no longer knows this session"):
        await connect(server.spec()).get_prompt("a", {})
    assert len(server.calls("prompts/get")) == 2


async def test_a_call_outlives_the_notification_stream_and_runs_once(scripted, connect):
    server = scripted("http-legacy", faults={"prompts/get": {"delay": 1.5}})
    connection = connect(server.spec())
    preview = asyncio.create_task(connection.text("b"))
    await until(lambda: server.calls("prompts/get") and server.calls("GET"))
    server.announce()
    await until(lambda: connection.changes == 1)

    server.set(faults={"GET": {"status": 404}, "prompts/get": {"delay": 1.5}})
    server.drop_streams()

    await until(lambda: connection.changes == 2)
    assert await preview == "b"
    assert len(server.calls("prompts/get")) == 1


async def test_closing_does_not_wait_for_a_stalled_goodbye(scripted, connect):
    server = scripted("http-legacy", faults={"DELETE": {"hang": True}})
    connection = connect(server.spec())
    before = asyncio.all_tasks()
    await connection.list_prompts()
    await connection.close()
    assert server.calls("DELETE")
    await until(lambda: asyncio.all_tasks() <= before)
