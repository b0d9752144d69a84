"""What a schema lets a model write, as the jsonschema package judges it. The model is random, so it
tries everything."""

import json
import random
import re

import jsonschema
import models
import pytest
from language import open_model

NAMES = models.tokens_of("bpe")
CLOSERS = {NAMES.index(x): 4.0 for x in '"]},'} | {NAMES.index("</s>"): 4.0}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("llm") / "m.gguf"
    with open_model(path, model={"vocabulary": "bpe", "layers": 1}, threads=1) as opened:
        yield opened


def sample(model, schema, seed, **options):
    free = {"temperature": 2, "top_k": 0, "top_p": 1, "min_p": 0, "max_tokens": 1500}
    return model.generate(
        "a", json_schema=schema, seed=seed, **free | {"logit_bias": CLOSERS} | options
    )


def random_schema(r, depth=0):
    def bounds(*pairs, scale=1):
        low = r.choice([0, 1, -1, 9, 10, -99, 1234, 10**11]) * scale
        ends = zip(pairs, (low, low + r.choice([2, 3, 91, 10**6]) * scale), strict=True)
        return {r.choice(names): end for names, end in ends if r.random() < 0.7}

    ranges = ("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")
    least, keys = r.randrange(3), r.sample(["a", "ab", 'q"', "é", ""], r.randrange(4))
    leaves = [
        lambda: {"type": "integer"} | bounds(*ranges),
        lambda: {"type": "number"} | bounds(*ranges, scale=r.choice([1, 0.1, 0.001])),
        lambda: {"type": "string", "minLength": least, "maxLength": least + r.randrange(4)},
        lambda: {"type": ["boolean", "null", "string"], "title": "T"},
        lambda: {"enum": [1, 12, 0.1, "a\n", None, {"b": [2]}]},
        lambda: {"type": "string", "enum": ["abc", "a", 3], "maxLength": 2},
        lambda: {},
    ]
    branches = [
        lambda: {"anyOf": [random_schema(r, depth + 1) for _ in range(3)]},
        lambda: {"type": "object", "additionalProperties": random_schema(r, depth + 1)},
        lambda: {
            "properties": {key: random_schema(r, depth + 1) for key in keys},
            "required": [key for key in [*keys, "z"] if r.random() < 0.5],
        },
        lambda: {
            "type": "array",
            "prefixItems": [random_schema(r, depth + 1) for _ in keys],
            "items": random_schema(r, depth + 1),
            "minItems": least,
            "maxItems": least + r.randrange(3),
        },
    ]
    return r.choice(leaves + (branches * 2 if depth < 2 else []))()


def test_the_output_satisfies_random_schemas(model):
    finished = 0
    for seed in range(400):
        schema = random_schema(random.Random(seed))
        answer = sample(model, schema, seed)
        if answer.finish_reason == "stop":
            jsonschema.Draft202012Validator(schema).validate(json.loads(answer.text))
            finished += 1
    assert finished > 380


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"type": "integer", "minimum": -2, "exclusiveMaximum": 12}, range(-2, 12)),
        ({"type": "integer", "minimum": 98.5, "maximum": 101}, [99, 100, 101]),
        ({"type": "number", "minimum": 1.999999, "maximum": 2.0000001}, [1.999999, 2, 2.0]),
        ({"items": {"const": 0}, "minItems": 1, "maxItems": 3}, [[0], [0, 0], [0, 0, 0]]),
        ({"prefixItems": [{"const": 1}], "items": False}, [[], [1]]),
        (
            {"properties": {"a": {"const": 1}, "b": {"const": 2}}},
            [{}, {"a": 1}, {"b": 2}, {"a": 1, "b": 2}],
        ),
    ],
)
def test_every_valid_value_can_come(model, schema, values):
    texts = {sample(model, schema, seed, temperature=1000).text for seed in range(500)}
    assert {json.dumps(json.loads(text)) for text in texts} == set(map(json.dumps, values))


def test_a_recursive_schema_is_followed_and_ends(model):
    node = {
        "properties": {"v": {"type": "null"}, "next": {"$ref": "#/$defs/a~1b"}},
        "required": ["v"],
    }
    schema = {"$defs": {"a/b": node}, "allOf": [{"$ref": "#/$defs/a~1b"}]}
    text = sample(model, schema, 1, logit_bias={NAMES.index(","): 99}).text
    jsonschema.validate(json.loads(text), schema)
    assert text.count("next") == 23


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        *(
            ({"items": {word: 1}}, f'"{word}" is not supported')
            for word in ("pattern", "format", "oneOf", "not", "multipleOf", "$id", "uniqueItems")
        ),
        ({"anyOf": [{}], "minimum": 1}, "minimum beside anyOf"),
        ({"allOf": [{}, {}]}, "allOf is supported only with one"),
        ({"$ref": "other.json"}, "points to no part"),
        ({"$ref": "#"}, "refers to itself"),
        ({"type": "integer", "minimum": 2, "maximum": 1}, "nothing satisfies it"),
        (
            {"type": "object", "required": ["a"], "additionalProperties": False},
            "nothing satisfies it",
        ),
        ({"type": "text"}, "type must be a JSON type"),
        ({"maxLength": -1}, "maxLength must be a whole number"),
        ({"items": [{}]}, "an object or a boolean"),
        ({"title": "x" * 2**18}, "more than 256 KiB"),
        ({"properties": {str(i): {} for i in range(513)}}, "more than 512 entries"),
    ],
    ids=range(18),
)
def test_what_cannot_be_enforced_is_named(model, schema, cause):
    with pytest.raises(ValueError, match=f"^json_schema.*{re.escape(cause)}"):
        sample(model, schema, 0)
