"""OpenTelemetry spans. They carry names, ids and outcomes, and never code or parameters."""

import os
from collections.abc import Mapping

from fumehood_skills import ConfigError

from ..storage import AuditRecord

try:
    from opentelemetry import trace
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
except ImportError:
    raise ConfigError(
        "The setting otel needs the OpenTelemetry SDK. "
        "Run: pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http"
    ) from None


class Spans:
    """Uses the program's own tracer provider if it has set one, and otherwise exports by OTLP."""

    def __init__(self, server_name: str) -> None:
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            trace.set_tracer_provider(_exporting_provider(server_name))
        self._tracer = trace.get_tracer("fumehood")

    def begin(self, record: AuditRecord, parent: trace.Span | None) -> trace.Span:
        attributes = {
            "fumehood.name": record.name,
            "fumehood.request_id": record.request_id,
            "session.id": record.session_id,
            "user.id": record.user_id,
        }
        return self._tracer.start_span(
            f"fumehood.{record.kind}",
            trace.set_span_in_context(parent) if parent else None,
            attributes={name: value for name, value in attributes.items() if value},
        )

    def end(self, record: AuditRecord) -> None:
        span: trace.Span = record.span
        span.set_attribute("fumehood.outcome", record.outcome)
        if record.outcome not in ("ok", "allowed"):
            span.set_status(trace.StatusCode.ERROR, record.outcome)
        span.end()

    def begin_request(self, method: str, request_id: str, headers: Mapping[str, str]) -> trace.Span:
        return self._tracer.start_span(
            method,
            TraceContextTextMapPropagator().extract(
                {"traceparent": headers.get("traceparent", "")}
            ),
            trace.SpanKind.SERVER,
            {"http.request.method": method, "fumehood.request_id": request_id},
        )

    def end_request(self, span: trace.Span, method: str, route: str, status: int) -> None:
        span.update_name(f"{method} {route}")
        span.set_attributes({"http.route": route, "http.response.status_code": status})
        if status >= 500:
            span.set_status(trace.StatusCode.ERROR)
        span.end()


def _exporting_provider(server_name: str) -> TracerProvider:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    service = os.environ.get("OTEL_SERVICE_NAME") or f"fumehood-{server_name}"
    provider = TracerProvider(resource=Resource.create({"service.name": service}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider
