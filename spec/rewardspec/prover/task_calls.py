"""What the prover knows of the three objects that a verifiers 0.4 `@vf.reward` method is given.

Each is a record of its real class, which cannot be changed. A field that is left out of one is not
pinned: reading it is refused.
"""

import importlib
from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any, get_args

from rewardspec.language import domain as d
from rewardspec.language.annotations import domain_of
from rewardspec.language.errors import SpecError, Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.string_terms import LONGEST
from rewardspec.prover.python.interpreter import attributes, calls, pydantic_models
from rewardspec.prover.python.state import registry
from rewardspec.prover.python.state.constants import lift, lower
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import NONE, Bool, Num, Poison, Rec, Str, Value, merge
from rewardspec.trainers import verifiers_task

_PLAIN_SETTINGS = {"frozen", "extra", "arbitrary_types_allowed"}
_COUNTS = ("num_turns", "num_input_tokens", "num_output_tokens", "num_total_tokens")
_FLAGS = ("is_truncated", "has_error")
_PROPERTIES = ("last_reply", *_COUNTS, *_FLAGS)


def models(m: Machine) -> dict[int, Callable[[list[Value], dict[str, Value]], Value]]:
    return {
        id(verifiers_task.data_of): lambda args, keywords: _data(m, *args),
        id(verifiers_task.task_of): lambda args, keywords: _task(m, *args),
        id(verifiers_task.trace_of): lambda args, keywords: _trace(m, *args[1:]),
    }


def _data(m: Machine, model: Value, row: Value, read: Value) -> Value:
    cls, given = lower(m, model), calls.keywords_in(m, row)
    hooks = cls.__pydantic_decorators__
    if (
        hooks.field_validators
        or hooks.model_validators
        or hooks.validators
        or hooks.root_validators
        or cls.__pydantic_post_init__
        or cls.__pydantic_custom_init__
        or cls.model_config.keys() - _PLAIN_SETTINGS
        or any(field.validation_alias for field in cls.model_fields.values())
    ):
        raise Unsupported(
            f"{cls.__name__} has validators, aliases or settings that are not modelled"
        )
    return Rec(cls, {name: _field(m, cls, name, given.get(name)) for name in lower(m, read)})


@cache
def _domain(cls: Any, name: str) -> "d.Domain | None":
    field = cls.model_fields[name]
    try:
        return domain_of(Annotated[field.annotation, field.description, *field.metadata])
    except SpecError:
        return None


def _field(m: Machine, cls: Any, name: str, given: Value | None) -> Value:
    field, unknown = cls.model_fields[name], Poison(f"`{cls.__name__}.{name}` is not modelled")
    if given is None:
        is_fixed = not (field.is_required() or field.default_factory or field.validate_default)
        return lift(m, field.default) if is_fixed else unknown
    if isinstance(given, Str) and str in get_args(field.annotation) and not field.metadata:
        return given
    domain = _domain(cls, name)
    return unknown if domain is None else pydantic_models.validate(m, domain, given, strict=False)


def _task(m: Machine, task: Value, data: Value, config: Value) -> Value:
    cls, settings = lower(m, task), lower(m, config)
    base = importlib.import_module("verifiers.v1.task")
    if cls.__init__ is not base.Task.__init__ or cls.__new__ is not object.__new__:
        unknown = f"{cls.__name__} has its own `__init__`, which is not modelled"
        return Poison(unknown, "put its settings in the task's config")
    if settings is None:
        try:
            settings = cls.config_type()()
        except ValueError:
            raise Unsupported(f"{cls.__name__} has a setting with no default") from None
        if type(settings) is not base.TaskConfig:
            m.notes[f"{type(settings).__name__} has its defaults"] = None
    return Rec(cls, {"data": data, "config": lift(m, settings)})


def _trace(m: Machine, data: Value, reply: Value) -> Value:
    traces = importlib.import_module("verifiers.v1.trace")
    for name in _PROPERTIES:
        work = partial(_recorded, name)
        registry.METHODS[traces.Trace, name] = registry.Model(name, work, False, is_property=True)

    def stripped(each: Value) -> Value:
        text = each if isinstance(each, Str) else Str(m.unknown(t.Sort.TEXT))
        return calls.call(m, attributes.get(m, text, "strip"), [], {})

    known: dict[str, Value] = {"last_reply": m.each(reply, stripped)}
    known |= {name: Num(m.unknown(t.Sort.INT, 0, LONGEST)) for name in _COUNTS}
    known |= {name: Bool(m.unknown(t.Sort.BOOL)) for name in _FLAGS}
    # A field would hide the property of its name.
    fields = {f".{name}": value for name, value in known.items()}
    fields["stop_condition"] = merge(m.unknown(t.Sort.BOOL), Str(m.unknown(t.Sort.TEXT)), NONE)
    return Rec(traces.Trace, {"task": Rec(traces.TraceTask, {"data": data}), **fields})


def _recorded(name: str, m: Machine, trace: Value, /) -> Value:
    if not isinstance(trace, Rec) or f".{name}" not in trace.fields:
        raise Unsupported(f"`.{name}` of this trace is not modelled")
    return trace.fields[f".{name}"]
