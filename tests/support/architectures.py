"""A generated model of each architecture, and a change that takes its special feature away."""

import numpy as np
from models import Shape, tokens_of, write_model

WIDTH, HIDDEN, EXPERTS = Shape.width, Shape.hidden, 6
TOKENS = len(tokens_of(None))
YARN = {
    "rope.scaling.type": "yarn",
    "rope.scaling.factor": 8.0,
    "rope.scaling.original_context_length": 32,
}
ROUTING = {"expert_count": EXPERTS, "expert_used_count": 2}
MULTIPLIERS = {
    "embedding_scale": 3.0,
    "attention.scale": 0.1,
    "residual_scale": 0.4,
    "logit_scale": 2.0,
}
DELTA_NET = {
    "ssm.conv_kernel": 4,
    "ssm.state_size": 16,
    "ssm.group_count": 2,
    "ssm.time_step_rank": 4,
    "ssm.inner_size": 64,
    "full_attention_interval": 2,
    "rope.dimension_count": 8,
    "rope.dimension_sections": [2, 1, 1, 0],
}
GEMMA4 = {
    "attention.sliding_window": 24,
    "attention.sliding_window_pattern": [True, False, True, False],
    "attention.shared_kv_layers": 2,
    "attention.key_length_swa": 16,
    "attention.value_length_swa": 16,
    "rope.dimension_count": 32,
    "rope.dimension_count_swa": 16,
    "rope.freq_base_swa": 500.0,
    "embedding_length_per_layer_input": 8,
    "final_logit_softcapping": 30.0,
}


class Parts:
    """Edits a plain model's tensors, a layer at a time."""

    def __init__(self, tensors):
        self.tensors, self.random, self.layer = tensors, np.random.default_rng(5), None

    def name(self, stem):
        stem = stem if stem.endswith((".bias", ".scale", "ssm_a")) else f"{stem}.weight"
        return stem if self.layer is None else f"blk.{self.layer}.{stem}"

    def matrix(self, stem, *shape, gain=1.0):
        values = self.random.standard_normal(shape) * gain / shape[-1] ** 0.5
        self.tensors[self.name(stem)] = values.astype(np.float32)

    def vector(self, stem, *shape, mean=1.0):
        self.tensors[self.name(stem)] = self.random.normal(mean, 0.2, shape).astype(np.float32)

    def take(self, *stems):
        return [self.tensors.pop(self.name(stem)) for stem in stems]

    def put(self, stem, values):
        self.tensors[self.name(stem)] = values


def experts(p, keep=False):
    if not keep:
        p.take("ffn_gate", "ffn_up", "ffn_down")
    p.matrix("ffn_gate_inp", EXPERTS, WIDTH, gain=2)
    p.matrix("ffn_gate_exps", EXPERTS, HIDDEN, WIDTH)
    p.matrix("ffn_up_exps", EXPERTS, HIDDEN, WIDTH)
    p.matrix("ffn_down_exps", EXPERTS, WIDTH, HIDDEN)


def shared_expert(p):
    for part in ("gate", "up", "down"):
        p.put(f"ffn_{part}_shexp", p.tensors[p.name(f"ffn_{part}")])
    p.matrix("ffn_gate_inp_shexp", WIDTH)


def biases(p):
    for part, length in (("q", 64), ("k", 32), ("v", 32)):
        p.vector(f"attn_{part}.bias", length, mean=0)


def head_norms(p, size=16, mean=1.3):
    p.vector("attn_q_norm", size, mean=mean)
    p.vector("attn_k_norm", size, mean=mean)


def branch_norms(p):
    p.vector("post_attention_norm", WIDTH)
    p.vector("post_ffw_norm", WIDTH)


def second_norm_renamed(p):
    p.put("post_attention_norm", *p.take("ffn_norm"))


def fused(p):
    p.put("attn_qkv", np.concatenate(p.take("attn_q", "attn_k", "attn_v")))
    p.put("ffn_up", np.concatenate(p.take("ffn_gate", "ffn_up")))


def sinks_and_biases(p):
    p.vector("attn_sinks", 4, mean=3)
    p.vector("attn_output.bias", WIDTH, mean=0)
    p.vector("ffn_gate_inp.bias", EXPERTS, mean=0)
    for part, length in (("gate", HIDDEN), ("up", HIDDEN), ("down", WIDTH)):
        p.vector(f"ffn_{part}_exps.bias", EXPERTS, length, mean=0)


def convolution_or_attention(p):
    if p.layer % 2:
        return head_norms(p)
    p.take("attn_q", "attn_k", "attn_v", "attn_output")
    p.matrix("shortconv.in_proj", 3 * WIDTH, WIDTH)
    p.matrix("shortconv.conv", WIDTH, 3)
    return p.matrix("shortconv.out_proj", WIDTH, WIDTH)


def delta_net_or_attention(p):
    if p.layer % 2:
        p.matrix("attn_q", 2 * WIDTH, WIDTH)
        return head_norms(p)
    p.take("attn_q", "attn_k", "attn_v", "attn_output")
    for stem, outputs in (
        ("attn_qkv", 128),
        ("attn_gate", 64),
        ("ssm_beta", 4),
        ("ssm_alpha", 4),
        ("ssm_out", WIDTH),
    ):
        p.matrix(stem, outputs, WIDTH)
    p.matrix("ssm_conv1d", 128, 4)
    p.put("ssm_a", -np.array([0.01, 0.05, 0.2, 1], np.float32))
    p.vector("ssm_dt.bias", 4, mean=0)
    return p.vector("ssm_norm", 16)


def gemma4_layer(p):
    size = 32 if p.layer % 2 else 16
    for part, heads in (("q", 4), ("k", 2), ("v", 2)):
        p.matrix(f"attn_{part}", heads * size, WIDTH)
    p.matrix("attn_output", WIDTH, 4 * size)
    head_norms(p, size, mean=0.5)
    p.matrix("inp_gate", 8, WIDTH)
    p.matrix("proj", WIDTH, 8)
    p.vector("post_norm", WIDTH)
    p.vector("layer_output_scale", 1)


def gemma4_ends(p):
    p.put("rope_freqs", np.array([1] * 4 + [1e30] * 12, np.float32))
    p.matrix("per_layer_token_embd", TOKENS, 4 * 8, gain=2)
    p.matrix("per_layer_model_proj", 4 * 8, WIDTH)
    p.vector("per_layer_proj_norm", 8)


def gemma4_experts(p):
    experts(p, keep=True)
    p.put("ffn_gate_up_exps", np.concatenate(p.take("ffn_gate_exps", "ffn_up_exps"), axis=1))
    for stem in ("ffn_gate_inp.scale", "pre_ffw_norm_2", "post_ffw_norm_1", "post_ffw_norm_2"):
        p.vector(stem, WIDTH)
    p.vector("ffn_down_exps.scale", EXPERTS)


def long_rope(p):
    p.put("rope_factors_short", np.linspace(1, 1.5, 6, dtype=np.float32))
    p.put("rope_factors_long", np.linspace(1, 9, 6, dtype=np.float32))


def output_norm_renamed(p):
    p.put("token_embd_norm", *p.take("output_norm"))


def design(architecture, keys, without, *steps, ends=None, **options):
    """`without` holds the keys, or the tensors to scale, that take the feature away."""
    return {
        "architecture": architecture,
        "keys": keys,
        "without": without,
        "steps": steps,
        "ends": ends,
        "options": options,
    }


WIDTHS = {"expert_feed_forward_length": HIDDEN}
SHARING = ROUTING | WIDTHS | {"expert_shared_feed_forward_length": HIDDEN}
NO_WINDOW = {"attention.sliding_window": 2048}
ONE_EXPERT = {"expert_used_count": 1}
DESIGNS = {
    "granite": design("granite", MULTIPLIERS, {"residual_scale": 1.0}),
    "granitemoe": design("granitemoe", MULTIPLIERS | ROUTING, ONE_EXPERT, experts),
    "smollm3": design("smollm3", {}, {"general.architecture": "llama"}, layers=4),
    "mixtral": design("llama", ROUTING, ONE_EXPERT, experts),
    "qwen2moe": design(
        "qwen2moe", SHARING, {"blk.0.ffn_gate_inp_shexp.weight": 0}, biases, shared_expert, experts
    ),
    "qwen3moe": design("qwen3moe", ROUTING | WIDTHS, ONE_EXPERT, head_norms, experts),
    "gemma2": design(
        "gemma2",
        {
            "attention.sliding_window": 24,
            "attn_logit_softcapping": 3.0,
            "final_logit_softcapping": 9.0,
        },
        {"attn_logit_softcapping": 1e4},
        branch_norms,
        tied=True,
        head_size=16,
    ),
    "gemma3": design(
        "gemma3",
        {
            "attention.sliding_window": 24,
            "rope.freq_base": 1e6,
            "rope.scaling.type": "linear",
            "rope.scaling.factor": 8.0,
        },
        NO_WINDOW,
        branch_norms,
        head_norms,
        tied=True,
        layers=6,
        head_size=16,
    ),
    "gemma4": design(
        "gemma4",
        GEMMA4,
        {"attention.shared_kv_layers": 0},
        branch_norms,
        gemma4_layer,
        ends=gemma4_ends,
        tied=True,
        layers=4,
        head_size=32,
    ),
    "gemma4 with experts": design(
        "gemma4",
        GEMMA4 | ROUTING | WIDTHS,
        ONE_EXPERT,
        branch_norms,
        gemma4_layer,
        gemma4_experts,
        ends=gemma4_ends,
        tied=True,
        layers=4,
        head_size=32,
    ),
    "phi3": design(
        "phi3",
        {
            "rope.dimension_count": 12,
            "rope.scaling.original_context_length": 32,
            "rope.scaling.attn_factor": 1.2,
        },
        {"rope.scaling.original_context_length": 2048},
        fused,
        ends=long_rope,
    ),
    "mistral3": design(
        "mistral3",
        YARN | {"attention.temperature_scale": 0.3, "rope.scaling.yarn_log_multiplier": 1.0},
        {"attention.temperature_scale": 0.0},
    ),
    "yarn": design("qwen2", YARN, {"rope.scaling.type": "linear"}),
    "gpt-oss": design(
        "gpt-oss",
        YARN | ROUTING | WIDTHS | {"attention.sliding_window": 24},
        {"blk.0.attn_sinks.weight": -9},
        biases,
        experts,
        sinks_and_biases,
        second_norm_renamed,
        head_size=16,
    ),
    "lfm2": design(
        "lfm2",
        {"shortconv.l_cache": 3, "attention.head_count_kv": [0, 2, 0, 2]},
        {"blk.0.shortconv.conv.weight": [0, 1, 1]},
        convolution_or_attention,
        ends=output_norm_renamed,
        layers=4,
        tied=True,
    ),
    "qwen35": design(
        "qwen35",
        DELTA_NET,
        {"blk.0.ssm_a": 100},
        delta_net_or_attention,
        second_norm_renamed,
        layers=4,
        head_size=16,
    ),
    "qwen35moe": design(
        "qwen35moe",
        DELTA_NET | SHARING,
        ONE_EXPERT,
        delta_net_or_attention,
        second_norm_renamed,
        shared_expert,
        experts,
        head_size=16,
    ),
}


def write_design(path, name, has_feature=True, **more):
    chosen = DESIGNS[name]
    change = {} if has_feature else dict(chosen["without"])
    architecture = change.pop("general.architecture", chosen["architecture"])
    factors = {key: change.pop(key) for key in list(change) if key.startswith("blk.")}

    def edit(tensors):
        parts = Parts(tensors)
        if chosen["ends"]:
            chosen["ends"](parts)
        for parts.layer in range(chosen["options"].get("layers", Shape.layers)):
            for step in chosen["steps"]:
                step(parts)
        return tensors | {key: tensors[key] * np.float32(factor) for key, factor in factors.items()}

    metadata = {f"{architecture}.{key}": value for key, value in (chosen["keys"] | change).items()}
    return write_model(
        path, architecture, metadata=metadata, tensors=edit, **chosen["options"] | more
    )
