"""The build's fulmen.llm, through which tests reach the scheduler."""

import functools
import importlib
import sys

import models
from commands import python_package


@functools.cache
def llm():
    sys.path.insert(0, str(python_package()))
    return importlib.import_module("fulmen.llm")


def open_model(path, says=None, repeats=False, model=None, **options):
    """Writes a small model, with `model` as the options of write_model, and opens it."""
    recital = {"tensors": models.recital(says, repeats)} if says else {}
    return llm().Model(models.write_model(path, **(model or {}) | recital), **options)


def text_of(tokens):
    """Of the "bpe" vocabulary."""
    names, characters = models.tokens_of("bpe"), models.byte_characters()
    values = {character: byte for byte, character in enumerate(characters)}
    return bytes(values[x] for token in tokens for x in names[token]).decode()
