/* Moving the tensors from the file into one allocation. As one, even a model of small matrices
 * lies in huge pages. */
#include "gemm/packed.h"
#include "llm/allocate.h"
#include "llm/weights.h"
#include "os/cancel.h"

#include <stdio.h>

static int64_t bytes_for(const fm_slot *slot, fulmen_precision precision) {
    const fulmen_matrix b = fulmen_transpose(slot->view);
    return fm_align(slot->matrix ? ENGINE.packed_bytes(&b, precision)
                                 : slot->view.cols * (int64_t)sizeof(float),
                    FM_CACHE_LINE);
}

static void pack(const fm_slot *slot, char *memory, fulmen_precision precision,
                 const fm_team *team) {
    const fulmen_matrix *view = &slot->view;
    if (slot->matrix) {
        const fulmen_matrix b = fulmen_transpose(*view);
        *slot->matrix = ENGINE.pack_at(memory, &b, precision, team);
        return;
    }
    const fm_operand to = {memory, 0, sizeof(float), FULMEN_F32, 0},
                     from = {view->data, 0, fm_size_of(view->type), view->type, 0};
    ENGINE.strided_kernel()->unit->copy(&to, &from, 1, view->cols);
    *slot->vector = (float *)memory;
}

/* An embedding that is only looked up is in no product, and so is never slow. */
static void list_slow_types(fm_weights *w) {
    bool is_listed[FM_TYPE_COUNT] = {false};
    for (const fm_slot *slot = w->slots; slot < w->slots + w->slot_count; slot++) {
        const fulmen_type type = slot->view.type;
        if (!fm_is_quantized(type) || is_listed[type] || (*slot->matrix)->kernel->family->round_a ||
            (*slot->matrix == w->embedding && w->output.weights != w->embedding))
            continue;
        is_listed[type] = true;
        const size_t used = strlen(w->slow_types);
        (void)snprintf(w->slow_types + used, sizeof w->slow_types - used, "%s%s", used ? ", " : "",
                       slot->tensor->type_name);
    }
}

static fulmen_status report(const fulmen_model_options *options, double done) {
    const int cancel_state = fm_disable_cancel();
    const bool goes_on = !options->progress || options->progress(options->progress_host, done);
    fm_restore_cancel(cancel_state);
    if (goes_on) return FULMEN_OK;
    return LLM_FAIL(FULMEN_CANCELLED, "options.progress cancelled the load");
}

fulmen_status fm_pack_weights(const fulmen_gguf *file, const fulmen_model_options *options,
                              fm_weights *w) {
    const fulmen_precision precision =
        options->precision ? options->precision : FULMEN_PRECISION_INT8;
    const fm_team team = ENGINE.team_of(&(fulmen_options){.threads = options->threads,
                                                          .parallel_for = options->parallel_for,
                                                          .parallel_host = options->parallel_host});
    const fm_slot *end = w->slots + w->slot_count;
    int64_t total = 0, done = 0;
    for (const fm_slot *slot = w->slots; slot < end; slot++)
        total += bytes_for(slot, precision);
    FM_TRY(LLM_ALLOCATE(&w->memory, total, "the weights"));
    for (const fm_slot *slot = w->slots; slot < end; slot++) {
        FM_TRY(report(options, (double)done / (double)total));
        pack(slot, w->memory + done, precision, &team);
        FM_TRY(fulmen_gguf_evict(file, slot->tensor->name));
        done += bytes_for(slot, precision);
    }
    if (!w->output.weights) w->output.weights = w->embedding;
    if (precision == FULMEN_PRECISION_INT8) list_slow_types(w);
    return report(options, 1);
}
