"""Describes all that programs can be written against, as lists of short facts by subject.

Run as a script, it prints the surface of the installed release, which is how one is pinned:

    python -P tests/released/surface.py > tests/released/COMMIT.json
"""

import asyncio
import dataclasses
import functools
import inspect
import json
import typing
from importlib.metadata import distribution

import typer.main
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

import fumehood
from fumehood import inspect_provider

NEEDS = "needs "
"""Begins a fact that binds the caller. A later release may drop such facts, and add none."""
CLOSED = "only "
"""Begins a fact about a set that released clients refuse to see grow."""

INTERNAL = {
    "CodeExecutionServer": "backend catalogue recorder state",
    "Composition": "as_skill parameters_schema",
    "Limits": "capped deadline lowered tmpfs_sizes",
    "ServerConfig": "backend_settings",
    "SkillRegistry": "resolve",
    "StateTransition": "step",
    "ToolDefinition": "origin",
    "ToolRegistry": "registered_at",
}
"""The members that the released reference lists as free to change."""
PROTOCOL_METHODS = {
    *("__aenter__", "__aexit__", "__await__", "__call__", "__contains__"),
    *("__enter__", "__exit__", "__iter__", "__len__"),
}


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("fumehood")


def is_plain(value):
    return isinstance(value, str | int | float | None) or value in ((), [], {})


def signature_facts(function):
    if inspect.iscoroutinefunction(function):
        yield "is async"
    elif inspect.isasyncgenfunction(function):
        yield "is an async generator"
    else:
        yield "is sync"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"takes any {each.kind.description}"
            continue
        if each.kind < each.KEYWORD_ONLY:
            yield f"{position}: {each.name}"
        if each.kind > each.POSITIONAL_ONLY:
            shown = repr(each.default) if is_plain(each.default) else ""
            yield f"{each.name}={shown}"
        if each.default is each.empty:
            yield NEEDS + each.name


def class_subjects(name, kind, public):
    facts = [
        f"is a {base.__name__}"
        for base in kind.__mro__[1:-1]
        if base in public or base.__module__ == "builtins"
    ]
    if issubclass(kind, fumehood.FumehoodError):
        facts += [f"code {kind.code}", f"status {kind.status}"]
    if issubclass(kind, BaseModel):
        for field, info in kind.model_fields.items():
            facts.append(f"{field}={repr(info.default) if is_plain(info.default) else ''}")
            facts += [NEEDS + field] if info.is_required() else []
    elif dataclasses.is_dataclass(kind):
        facts += [f"has {each.name}" for each in dataclasses.fields(kind)]
    internal = {each for base in kind.__mro__ for each in INTERNAL.get(base.__name__, "").split()}
    yield name, [fact for fact in facts if fact.removeprefix("has ") not in internal]

    # Sessions and executions come from a server or a client: their constructors are internal.
    if is_ours(kind.__init__) and not name.endswith(("Session", "Execution")):
        yield f"{name}()", signature_facts(kind.__init__)
    members = {member for base in filter(is_ours, kind.__mro__) for member in vars(base)}
    for member in members - internal:
        value = inspect.getattr_static(kind, member)
        if member.startswith("_") and member not in PROTOCOL_METHODS:
            continue
        if isinstance(value, property | functools.cached_property):
            yield f"{name}.{member}", ["is an attribute"]
        elif inspect.isroutine(method := getattr(kind, member, None)) and is_ours(method):
            facts = signature_facts(method)
            yield f"{name}.{member}", [next(facts)] if member in PROTOCOL_METHODS else facts


def names():
    for module in (fumehood, inspect_provider):
        public = {name: getattr(module, name) for name in module.__all__}
        yield module.__name__, [f"has {name}" for name in public]
        for name, value in public.items():
            if inspect.isclass(value):
                yield from class_subjects(name, value, list(public.values()))
            elif inspect.isfunction(value):
                yield name, signature_facts(value)


def closed_sets():
    def values(hint):
        parts = typing.get_args(hint)
        return [leaf for part in parts for leaf in values(part)] if parts else [hint]

    for model, field in [
        (fumehood.ExecutionResult, "status"),
        (fumehood.ExecutionResult, "variables"),
        (fumehood.ExecutionInfo, "status"),
        (fumehood.Output, "stream"),
        (fumehood.SessionInfo, "status"),
        (fumehood.SessionInfo, "enforced_by"),
    ]:
        words = sorted(v for v in values(model.model_fields[field].annotation) if type(v) is str)
        yield f"values of {model.__name__}.{field}", [CLOSED + " ".join(words)]
    yield "fields of Limits", [CLOSED + " ".join(sorted(fumehood.Limits.model_fields))]


def commands(command=None, line="fumehood"):
    from fumehood.cli import app

    command = command or typer.main.get_command(app)
    facts, position = [], 0
    for each in command.params:
        if each.param_type_name == "argument":
            facts.append(f"argument {position}: {each.name}")
            position += 1
        else:
            value = "" if each.is_flag else " VALUE..." if each.multiple else " VALUE"
            facts += [flag + value for flag in (*each.opts, *each.secondary_opts)]
        facts += [NEEDS + each.name] if each.required else []
    yield line, facts
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, f"{line} {name}")


def entry_points():
    found = distribution("fumehood").entry_points
    yield "entry points", [f"{each.group} {each.name}" for each in found]
    import fumehood_pytest

    fixtures = [name for name in vars(fumehood_pytest) if "pack_" in name and name[0] != "_"]
    yield "pytest fixtures", fixtures


def schema_facts(schema, place, document, *, sent, depth=0):
    """Each field of a JSON Schema with its types, and of what callers send, the required ones."""
    while "$ref" in schema:
        schema = functools.reduce(dict.get, schema["$ref"].split("/")[1:], document)
    if depth > 6:
        return
    within = functools.partial(schema_facts, document=document, sent=sent, depth=depth + 1)
    if "type" in schema:
        yield f"{place}: {schema['type']}"
    if sent:
        yield from (f"{place} may be {value}" for value in schema.get("enum", ()))
        yield from (f"{NEEDS}{place}.{name}" for name in schema.get("required", ()))
    for option in schema.get("anyOf", ()):
        yield from within(option, place)
    if "items" in schema:
        yield from within(schema["items"], f"{place}[]")
    for name, field in schema.get("properties", {}).items():
        yield f"{place}.{name}"
        yield from within(field, f"{place}.{name}")


def routes(document):
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            facts = []
            for each in route.get("parameters", ()):
                place = f"{each['in']} {each['name']}"
                facts += schema_facts(each["schema"], place, document, sent=True)
                facts += [NEEDS + place] if each["required"] else []
            body = route.get("requestBody", {})
            facts += [NEEDS + "a body"] if body.get("required") else []
            for content in body.get("content", {}).values():
                facts += schema_facts(content["schema"], "body", document, sent=True)
            for status, answer in route["responses"].items():
                facts.append(f"answers {status}")
                for kind, content in answer.get("content", {}).items():
                    facts.append(f"answers {status} {kind}")
                    # A named model is described once, as a subject of its own.
                    schema = json.dumps(content["schema"])
                    named = [n for n in document["components"]["schemas"] if f'/{n}"' in schema]
                    facts += [f"answers {status} with {name}" for name in named]
            yield f"{method.upper()} {path}", facts
    for name, schema in document["components"]["schemas"].items():
        yield f"JSON {name}", schema_facts(schema, "", document, sent=False, depth=4)


async def served():
    import httpx2

    config = fumehood.ServerConfig(name="lab", backend="bubblewrap", port=0, state_dir=None)
    server = fumehood.CodeExecutionServer(config, progress=lambda line: None)
    async with server, fumehood.listening(server) as listener:
        headers = {"Authorization": f"Bearer {listener.token}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
            found = list(routes((await http.get(f"{listener.url}/openapi.json")).json()))
            transport = streamable_http_client(f"{listener.url}/mcp", http_client=http)
            async with McpClient(transport) as client:
                for tool in (await client.list_tools()).tools:
                    schema = tool.input_schema
                    found.append((f"MCP {tool.name}", schema_facts(schema, "", schema, sent=True)))
    return found


def pack_tools():
    for entry in distribution("fumehood").entry_points.select(group="fumehood.packs"):
        for tool in entry.load().tool_registry:
            schema, transition = tool.parameters_schema or {}, tool.state_transition
            facts = [f"{n}: {name}" for n, name in enumerate(schema.get("properties", ()))]
            facts += [NEEDS + name for name in schema.get("required", ())]
            facts += [f"{NEEDS}the state {state}" for state in transition.requires]
            facts += [f"produces {state}" for state in transition.produces]
            yield f"{entry.name} tool {tool.name}", facts


async def surface():
    parts = (names(), closed_sets(), commands(), entry_points(), pack_tools(), await served())
    return {subject: sorted(set(facts)) for part in parts for subject, facts in part}


def breaks(released, today):
    """Name each way in which a program written against `released` could fail on `today`."""
    for subject, facts in released.items():
        if subject not in today:
            yield f"{subject} is gone"
            continue
        for fact in sorted(set(facts) - set(today[subject])):
            # A required parameter may gain a default.
            gained = fact.endswith("=") and any(each.startswith(fact) for each in today[subject])
            if not (fact.startswith(NEEDS) or gained):
                yield f"{subject} lost: {fact}"
        for fact in sorted(set(today[subject]) - set(facts)):
            if fact.startswith(NEEDS):
                yield f"{subject} now {fact}"


if __name__ == "__main__":
    subjects = sorted(asyncio.run(surface()).items())
    print("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in subjects) + "\n}")
