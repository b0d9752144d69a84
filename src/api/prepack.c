/* The entries for prepacked B. */
#include "api/prepack.h"

#include "api/arguments.h"
#include "api/check.h"
#include "api/integers.h"
#include "api/options.h"
#include "api/settings.h"
#include "base/error.h"
#include "gemm/packed.h"
#include "gpu/gpu.h"
#include "kernel/family/integer.h"
#include "os/memory.h"

#include <inttypes.h>

static fulmen_status upload(fulmen_backend backend, const fm_team *team, fulmen_packed *packed) {
    if (backend != FULMEN_BACKEND_WGPU && backend != FULMEN_BACKEND_CUDA) return FULMEN_OK;
    const fm_call call = {.product = {.n = packed->n,
                                      .k = packed->k,
                                      .b = packed->panels,
                                      .c.type = packed->kernel->unit->type},
                          .kernel = packed->kernel,
                          .cpu = &fm_get_settings()->cpu,
                          .team = *team,
                          .packed = packed};
    return fm_gpu_keep(backend, &call, packed);
}

static int64_t plan(fulmen_packed *head, const fm_kernel *kernel, const fulmen_matrix *b,
                    fulmen_precision precision) {
    const fm_kernel *runner = fm_running_kernel(kernel, b->type, precision);
    const int64_t bytes = fm_plan_packing(head, kernel, runner, b->type, b->rows, b->cols);
    head->precision = precision;
    return bytes;
}

void fm_plan_default_packing(fulmen_packed *head, fulmen_type type, int64_t k, int64_t n,
                             fulmen_precision precision) {
    const fulmen_matrix b = fulmen_dense(NULL, type, k, n);
    plan(head, fm_get_settings()->kernels[FULMEN_F32], &b, precision);
}

void fm_pack_rows(const fulmen_packed *packed, int64_t first_col, const fulmen_matrix *rows,
                  const fm_team *team) {
    const fulmen_matrix b = fulmen_transpose(*rows);
    const fm_operand source = fm_operand_of(&b);
    fm_pack_columns(packed, first_col, b.cols, team, &source);
}

fulmen_status fulmen_pack(const fulmen_matrix *b, const fulmen_options *given,
                          fulmen_packed **packed) {
    fulmen_options options;
    const fm_kernel *kernel = NULL;
    FM_TRY(fm_read_options(given, &options));
    if (!b || !packed) return FM_INVALID("%s is NULL", b ? "packed" : "b");
    FM_TRY(fm_check_view("b", b, b->rows > 0 && b->cols > 0));
    if (fm_is_complex(b->type))
        return FM_FAIL(FULMEN_UNSUPPORTED, "b.type is %s, but only real matrices can be packed",
                       fm_types[b->type].name);
    if (fm_is_integer(b->type)) FM_TRY(fm_check_integer_b(b->type, b->rows, false));
    FM_TRY(fm_choose_kernel(options.kernel, fm_named_type(b->type), &kernel));
    if (!kernel) return FM_INVALID("options.kernel is \"reference\", which has no packed layout");

    fulmen_packed head;
    const int64_t bytes = plan(&head, kernel, b, options.precision);
    if (options.kc) head.kc = options.kc;
    void *memory = fm_allocate(bytes);
    if (!memory)
        return FM_FAIL(FULMEN_OUT_OF_MEMORY,
                       "out of memory: packing b (%" PRId64 "x%" PRId64 ") needs %" PRId64
                       " bytes%s",
                       b->rows, b->cols, bytes, bytes == INT64_MAX ? " or more" : "");
    const fm_team team = fm_team_of(&options);
    const fm_operand source = fm_operand_of(b);
    fulmen_packed *made = fm_prepack(memory, &head, &team, &source);
    fulmen_status status = upload(options.backend, &team, made);
    if (status == FULMEN_OK)
        *packed = made;
    else
        fm_free(made);
    return status;
}

fulmen_status fulmen_unpack(const fulmen_packed *packed, const fulmen_matrix *b) {
    if (!packed || !b) return FM_INVALID("%s is NULL", packed ? "b" : "packed");
    const fm_operand *panels = &packed->panels;
    const fulmen_type type = panels->type == FULMEN_F64 ? FULMEN_F64 : FULMEN_F32;
    FM_TRY(fm_check_view("b", b, b->rows > 0 && b->cols > 0));
    if (b->type != type || b->rows != packed->k || b->cols != packed->n)
        return FM_INVALID(
            "b is %s and %" PRId64 "x%" PRId64 "; it must be %s and %" PRId64 "x%" PRId64,
            fm_types[b->type].name, b->rows, b->cols, fm_types[type].name, packed->k, packed->n);
    if (!b->rows || !b->cols) return FULMEN_OK;
    FM_TRY(fm_check_output(b, 1, 0));
    const fm_operand to = fm_operand_of(b);
    if (!fm_is_integer(panels->type)) {
        fm_decode_columns(packed->named->unit, &to, panels, 0, 0, b->rows, b->cols);
        return FULMEN_OK;
    }
    for (int64_t j = 0; j < b->cols; j++) {
        const fm_integer_column column = fm_integer_column_of(panels, j);
        for (int64_t i = 0; i < b->rows; i++)
            *(float *)fm_element(&to, i, j) = (float)fm_integer_at(column, i);
    }
    return FULMEN_OK;
}

void fulmen_packed_free(fulmen_packed *packed) {
    if (packed) fm_gpu_drop(packed);
    fm_drop_checksums(packed);
    fm_free(packed);
}
