import tempfile
import uuid
from contextlib import closing

import docker
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from prometheus_client.parser import text_string_to_metric_families

from tests.conftest import BASE_IMAGE

from ..api.serving import problem, serving
from ..sessions.relay import Relay


@pytest.fixture
def fresh_readiness(monkeypatch):
    monkeypatch.setattr("fumehood.api.rest.routes.health.FRESH_SECONDS", 0)


async def test_metrics_count_what_happened_under_labels_that_no_user_chose(served, session):
    await served.http.post(f"/v1/sessions/{session.id}/execute", json={"code": "1 / 0"})
    await served.http.post("/v1/functions/made_up", json={})
    await served.http.request("MKCOL", "/made_up")
    text = (await served.http.get("/metrics")).text
    samples = {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["fumehood_action_seconds_count", "code", "error"] == 1
    route = "/v1/sessions/{id}/execute"
    assert samples["fumehood_http_request_seconds_count", route, "200", "POST"] == 1
    assert samples["fumehood_sessions", "idle"] == samples[("fumehood_ready",)] == 1
    assert not [word for word in (session.id, "made_up", "MKCOL", "owner") if word in text]


async def test_a_request_id_comes_back_unless_it_is_unfit(served):
    async def echo(id):
        response = await served.http.get("/nowhere", headers={"X-Request-ID": id})
        return response.headers["X-Request-ID"]

    assert await echo("job-7") == "job-7"
    for unfit in ("", "two words", "x" * 129, '"quoted"', served.token):
        assert (await echo(unfit)).startswith("r-")


async def test_spans_nest_from_the_callers_trace_down_to_a_cells_call(needs_bubblewrap):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    async with serving(otel=True) as served:
        session = await served.server.create_session(user_id="owner")
        await served.http.post(
            f"/v1/sessions/{session.id}/execute",
            json={"code": "next_ticket(note='private'); 1 / 0"},
            headers={"traceparent": f"00-{7:032x}-{9:016x}-01"},
        )
    provider.shutdown()
    spans = [each for each in exporter.get_finished_spans() if each.context.trace_id == 7]
    named = {each.name: each for each in spans}
    call, cell = named["fumehood.function"], named["fumehood.code"]
    request = named["POST /v1/sessions/{id}/execute"]
    assert (call.parent.span_id, cell.parent.span_id, request.parent.span_id) == (
        *(cell.context.span_id, request.context.span_id, 9),
    )
    assert (cell.attributes["fumehood.outcome"], cell.status.is_ok) == ("error", False)
    assert "private" not in "".join(each.to_json() for each in spans)


async def test_readiness_follows_the_engine(needs_docker, monkeypatch, fresh_readiness):
    with tempfile.TemporaryDirectory() as folder:
        relay = Relay(f"{folder}/docker.sock")
        await relay.up()
        monkeypatch.setenv("DOCKER_HOST", f"unix://{relay.path}")
        async with serving(backend="docker") as served:
            assert (await served.http.get("/readyz")).status_code == 200
            relay.down()
            problem(await served.http.get("/readyz"), 503, "backend-unavailable")
            assert (await served.http.get("/healthz")).status_code == 200
            assert "fumehood_ready 0.0" in (await served.http.get("/metrics")).text
            await relay.up()
            assert (await served.http.get("/readyz")).status_code == 200
        relay.down()


async def test_a_server_whose_image_is_gone_is_not_ready(needs_docker, fresh_readiness, caplog):
    with closing(docker.from_env()) as engine:
        container = engine.containers.create(BASE_IMAGE, "true")
        try:
            image = container.commit(f"fumehood-test-{uuid.uuid4().hex}").tags[0]
        finally:
            container.remove()
        try:
            async with serving(backend="docker", image=image) as served:
                assert (await served.http.get("/readyz")).status_code == 200
                engine.images.remove(image, noprune=True)
                problem(await served.http.get("/readyz"), 503, "backend-unavailable")
        finally:
            if engine.images.list(image):
                engine.images.remove(image, noprune=True)
    assert "is gone from the Docker engine" in caplog.text
