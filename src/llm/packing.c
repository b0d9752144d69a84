/* Moving the matrices from the file into one allocation. As one, even a model of small matrices
 * lies in huge pages. */
#include "llm/allocate.h"
#include "llm/pack_cache.h"
#include "os/cancel.h"

static void pack(const fm_slot *slot, const fm_team *team) {
    fulmen_matrix rows = slot->view;
    rows.rows /= slot->copies;
    for (int64_t i = 0; i < slot->copies; i++) {
        rows.data = (char *)slot->view.data + i * (slot->tensor->bytes / slot->copies);
        ENGINE.pack_rows(&slot->linears[i].parts[slot->part], slot->first_col, &rows, team);
    }
}

static void list_slow_types(fulmen_model *model) {
    bool is_listed[FM_TYPE_COUNT] = {false};
    for (const fm_slot *slot = model->weights.tensors.slots; slot; slot = slot->next) {
        const fulmen_type type = slot->view.type;
        if (!fm_is_quantized(type) || is_listed[type] || slot->is_looked_up ||
            slot->linears->parts[slot->part].kernel->family->round_a)
            continue;
        is_listed[type] = true;
        const size_t used = strlen(model->slow_types);
        (void)snprintf(model->slow_types + used, sizeof model->slow_types - used, "%s%s",
                       used ? ", " : "", slot->tensor->type_name);
    }
}

static fulmen_status report(const fulmen_model_options *options, double done) {
    const int cancel_state = fm_disable_cancel();
    const bool goes_on = !options->progress || options->progress(options->progress_host, done);
    fm_restore_cancel(cancel_state);
    if (goes_on) return FULMEN_OK;
    return LLM_FAIL(FULMEN_CANCELLED, "options.progress cancelled the load");
}

static fulmen_status pack_all(const fulmen_gguf *file, const fulmen_model_options *options,
                              const fm_team *team, fulmen_model *model) {
    const fm_tensors *tensors = &model->weights.tensors;
    /* A layout's gaps would carry old memory into the cache's file. */
    model->memory = fm_llm_allocate(tensors->packed_bytes, options->pack_cache, "the weights");
    if (!model->memory) return FULMEN_OUT_OF_MEMORY;
    fm_place_tensors(tensors, model->memory);
    int64_t done = 0;
    for (const fm_slot *slot = tensors->slots; slot; slot = slot->next) {
        FM_TRY(report(options, (double)done / (double)tensors->stored_bytes));
        if (slot->linears) pack(slot, team);
        FM_TRY(fulmen_gguf_evict(file, slot->tensor->name));
        done += slot->tensor->bytes;
    }
    return FULMEN_OK;
}

/* The process that writes the cache goes on to use it, so that it too shares the one copy. */
static void move_to_cache(const char *path, const fulmen_gguf *file, const fm_team *team,
                          fulmen_model *model) {
    const int cancel_state = fm_disable_cancel();
    if (fm_write_pack_cache(path, file, team, model) && fm_map_pack_cache(path, file, team, model))
        ENGINE.free(model->memory), model->memory = NULL;
    else
        fm_place_tensors(&model->weights.tensors, model->memory);
    fm_restore_cancel(cancel_state);
}

fulmen_status fm_pack_weights(const fulmen_gguf *file, const fulmen_model_options *options,
                              fulmen_model *model) {
    const fm_team team = ENGINE.team_of(&(fulmen_options){.threads = options->threads,
                                                          .parallel_for = options->parallel_for,
                                                          .parallel_host = options->parallel_host});
    const char *cache = options->pack_cache;
    if (!cache || !fm_map_pack_cache(cache, file, &team, model)) {
        FM_TRY(pack_all(file, options, &team, model));
        if (cache) move_to_cache(cache, file, &team, model);
    }
    if (model->weights.tensors.precision == FULMEN_PRECISION_INT8) list_slow_types(model);
    return report(options, 1);
}
