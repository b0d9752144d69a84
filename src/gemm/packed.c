#include "gemm/packed.h"

#include "kernel/decode.h"
#include "os/memory.h"

#define BYTES_PER_TASK (256 * FM_KIB)

enum { PANELS_AT = (sizeof(fulmen_packed) + FM_CACHE_LINE - 1) / FM_CACHE_LINE * FM_CACHE_LINE };

typedef struct packing {
    const fulmen_packed *packed;
    const fm_operand *b;
    int64_t first, cols, cols_per_task;
} packing;

static void pack_columns(const void *argument, int64_t index, int thread) {
    (void)thread;
    const packing *task = argument;
    const fulmen_packed *packed = task->packed;
    int64_t j = index * task->cols_per_task;
    fm_operand to = fm_from(&packed->panels, 0, task->first + j), from = fm_from(task->b, 0, j);
    const int64_t cols = fm_min(task->cols_per_task, task->cols - j);
    packed->kernel->family->prepacker->pack(packed->kernel, from.type, &to, &from, packed->k, cols);
}

int64_t fm_plan_packing(fulmen_packed *head, const fm_kernel *named, const fm_kernel *kernel,
                        fulmen_type type, int64_t k, int64_t n) {
    const fm_operand panels = kernel->family->prepacker->layout(kernel, type, k, n);
    *head = (fulmen_packed){.named = named, .kernel = kernel, .k = k, .n = n, .panels = panels};
    head->kc = kernel == named ? kernel->tuning->kc : 0;
    int64_t bytes = PANELS_AT;
    const int64_t cols = fm_round_up(n, fm_max(panels.panel, 1));
    return fm_add_product(&bytes, cols, panels.col) ? bytes : INT64_MAX;
}

void fm_pack_columns(const fulmen_packed *packed, int64_t first, int64_t cols, const fm_team *team,
                     const fm_operand *b) {
    if (!packed->k || !cols) return;
    const int64_t per_task = fm_max(BYTES_PER_TASK / packed->panels.col, 128);
    const packing task = {packed, b, first, cols,
                          fm_round_up(per_task, fm_max(packed->panels.panel, 1))};
    fm_parallel_for(team, fm_ceil_div(cols, task.cols_per_task), pack_columns, &task);
}

fulmen_packed *fm_prepack(void *memory, const fulmen_packed *head, const fm_team *team,
                          const fm_operand *b) {
    fulmen_packed *packed = memory;
    *packed = *head;
    packed->panels.data = (char *)memory + PANELS_AT;
    fm_pack_columns(packed, 0, head->n, team, b);
    return packed;
}

void fm_drop_checksums(fulmen_packed *packed) {
    if (packed) fm_free(packed->checksums);
}

void fm_unpack_column(const fulmen_packed *packed, int64_t col, float *values) {
    const fm_operand to = {(char *)values, sizeof *values, sizeof *values, FULMEN_F32, 0};
    fm_decode_columns(packed->kernel->unit, &to, &packed->panels, 0, col, packed->k, 1);
}
