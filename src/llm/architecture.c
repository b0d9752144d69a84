#include "llm/architecture.h"

#include "llm/metadata.h"

#include <stdio.h>

enum {
    QWEN3 = FM_ROTATES_HALVES | FM_NORMS_HEADS,
    QWEN35 = QWEN3 | FM_GATES_ATTENTION | FM_RENAMES_SECOND_NORM,
    GEMMA = FM_ROTATES_HALVES | FM_NORMS_BRANCHES | FM_SCALES_EMBEDDING
};

/* Mixtral's files say "llama", and give a number of experts. */
static const fm_architecture architectures[] = {
    {.name = "llama"},
    {.name = "mistral3"},
    {"smollm3", .unrotated_period = 4},
    {"granite", .traits = FM_HAS_MULTIPLIERS},
    {"granitemoe", .traits = FM_HAS_MULTIPLIERS},
    {"phi3", .traits = FM_ROTATES_HALVES},
    {"qwen2", .traits = FM_ROTATES_HALVES},
    {"qwen2moe", .traits = FM_ROTATES_HALVES | FM_SHARES_AN_EXPERT | FM_KEEPS_EXPERT_SHARES},
    {"qwen3", .traits = QWEN3},
    {"qwen3moe", .traits = QWEN3},
    {"qwen35", QWEN35, .other_mixer = FM_DELTA_NET},
    {"qwen35moe", QWEN35 | FM_SHARES_AN_EXPERT, .other_mixer = FM_DELTA_NET},
    {"lfm2", QWEN3, .other_mixer = FM_SHORT_CONVOLUTION, .output_norm = "token_embd_norm"},
    {"gemma2", GEMMA, FM_GATE_GELU, .window_period = 2, .default_window = 4096,
     .layers_of_27b = 46},
    {"gemma3", GEMMA | FM_NORMS_HEADS, FM_GATE_GELU, .window_period = 6, .window_rope_base = 10000,
     .layers_of_27b = 62},
    {"gemma4", GEMMA | FM_NORMS_HEADS | FM_NORMS_VALUES | FM_HAS_LAYER_INPUTS, FM_GATE_GELU,
     .window_period = 6, .window_rope_base = 10000},
    {"gpt-oss", FM_ROTATES_HALVES | FM_HAS_SINKS | FM_RENAMES_SECOND_NORM, FM_GATE_CLAMPED,
     .window_period = 2},
    {"bert", .traits = FM_ENCODES},
};

fulmen_status fm_find_architecture(const fulmen_gguf *file, const fm_architecture **found) {
    const char *key = "general.architecture", *name = NULL;
    FM_TRY(fm_llm_text(file, key, &name));
    if (!name) return LLM_BAD_FILE("the model lacks the setting %s", key);
    char known[FM_COUNT(architectures) * sizeof "granitemoe, "];
    int used = 0;
    for (*found = architectures; *found < architectures + FM_COUNT(architectures); ++*found) {
        if (strcmp(name, (*found)->name) == 0) return FULMEN_OK;
        used += snprintf(known + used, sizeof known - (size_t)used, ", %s", (*found)->name);
    }
    return LLM_UNSUPPORTED("the architecture is %s; Fulmen runs%s", QUOTED(name), known + 1);
}
