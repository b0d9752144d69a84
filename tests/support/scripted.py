"""Models that answer any prompt with a given text."""

import models

# A recital's tokens each come once, so each part of the text gets a token of its own.
FIRST_SPARE = models.tokens_of("spm").index("A")


def scripted(*parts, controls=()):
    """The options of write_model for a model that writes these tokens, and then ends."""
    vocabulary = models.VOCABULARIES["spm"]
    tokens, types = (list(vocabulary[f"tokenizer.ggml.{key}"]) for key in ("tokens", "token_type"))
    names = tokens[FIRST_SPARE : FIRST_SPARE + len(parts)]
    for token, part in enumerate(parts, FIRST_SPARE):
        tokens[token] = part.replace(" ", "▁")
        types[token] = int(models.Kind.CONTROL if part in controls else models.Kind.NORMAL)
    metadata = {"tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": types}
    return {"tensors": models.recital(names), "metadata": metadata}
