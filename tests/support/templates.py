"""jinja2 as transformers sets it up, which is the judge of our chat templates."""

import datetime
import functools
import json
import re

import jinja2.sandbox


def refuse(reason):
    raise jinja2.TemplateRuntimeError(reason)


def to_json(x, ensure_ascii=False, indent=None, separators=None, sort_keys=False):
    options = {"indent": indent, "separators": separators, "sort_keys": sort_keys}
    return json.dumps(x, ensure_ascii=ensure_ascii, **options)


@functools.cache
def compiled(source):
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = to_json
    environment.globals["raise_exception"] = refuse
    environment.globals["strftime_now"] = lambda form: datetime.datetime.now().strftime(form)
    # transformers' own tag only notes where a block is, and has a scope of its own.
    return environment.from_string(re.sub(r"(\{%-?\s*(end)?)generation\b", r"\1with", source))


def render_with_jinja2(source, **variables):
    usual = {"bos_token": "<s>", "eos_token": "</s>", "add_generation_prompt": True}
    return compiled(source).render(usual | {"tools": None, "documents": None} | variables)
