/* Moving the tensors from the file into one allocation. As one, even a model of small matrices
 * lies in huge pages. */
#include "llm/allocate.h"
#include "llm/weights.h"
#include "os/cancel.h"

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
    return report(options, 1);
}
