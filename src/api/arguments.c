#include "api/arguments.h"

#include "api/check.h"
#include "api/integers.h"
#include "api/options.h"
#include "api/settings.h"
#include "base/error.h"
#include "gemm/packed.h"
#include "kernel/family/integer.h"

#include <inttypes.h>

static fulmen_status check_shapes(const fulmen_matrix *a, const fulmen_matrix *b,
                                  const char *b_name, const fulmen_matrix *c) {
    if (a->cols != b->rows)
        return FM_INVALID("a is %" PRId64 "x%" PRId64 " and %s is %" PRId64 "x%" PRId64
                          "; a.cols must equal b.rows",
                          a->rows, a->cols, b_name, b->rows, b->cols);
    if (c->rows != a->rows || c->cols != b->cols)
        return FM_INVALID("c is %" PRId64 "x%" PRId64 ", but a times %s is %" PRId64 "x%" PRId64,
                          c->rows, c->cols, b_name, a->rows, b->cols);
    if (fm_can_multiply(a->type, b->type, c->type)) return FULMEN_OK;
    const char *rule = fm_is_integer(a->type) || fm_is_integer(b->type) || fm_is_integer(c->type)
                           ? "with integers, a is u8 or s8, b is s8, and c is s32 or f32"
                           : "either all are f64, cf32 or cf64, or c is f32 and the others f32, "
                             "f16, bf16 or, for b, quantized";
    return FM_INVALID("a.type is %s, %s.type is %s and c.type is %s; %s", fm_types[a->type].name,
                      b_name, fm_types[b->type].name, fm_types[c->type].name, rule);
}

const fm_kernel *fm_running_kernel(const fm_kernel *named, fulmen_type b_type,
                                   fulmen_precision precision) {
    const unsigned features = fm_get_settings()->cpu.features;
    if (!named) return NULL;
    if (fm_is_integer(b_type)) return fm_integer_kernel(named, features);
    return fm_allows_int8(precision) ? fm_rounding_kernel(named, b_type, features) : named;
}

static fulmen_status use_packed_b(const fulmen_options *options, fm_call *call) {
    const fulmen_packed *packed = options->packed_b;
    if (!options->kernel) call->kernel = packed->named;
    if (call->kernel && call->kernel != packed->named)
        return FM_INVALID("options.kernel is \"%s\", but packed_b was packed for kernel \"%s\"",
                          call->kernel->name, packed->named->name);
    if (options->kc && options->kc != packed->kc && !packed->kernel->family->keeps_shape)
        return FM_INVALID("options.kc is %" PRId64 ", but packed_b was packed with kc %" PRId64,
                          options->kc, packed->kc);
    call->product.b = packed->panels;
    if (fm_allows_int8(options->precision) && !fm_allows_int8(packed->precision))
        return FM_INVALID(
            "options.precision is FULMEN_PRECISION_INT8, but packed_b was packed without it");
    if (call->kernel) call->kernel = packed->kernel;
    call->kc = packed->kc;
    call->packed = packed;
    return FULMEN_OK;
}

static fulmen_status use_batch(const fulmen_options *o, const fulmen_matrix *a,
                               const fulmen_matrix *b, const fulmen_matrix *c, fm_batch *batch) {
    batch->count = o->batch;
    FM_TRY(fm_check_batch_stride("batch_stride_a", a, o->batch, o->batch_stride_a, &batch->a));
    if (!o->packed_b)
        FM_TRY(fm_check_batch_stride("batch_stride_b", b, o->batch, o->batch_stride_b, &batch->b));
    return fm_check_batch_stride("batch_stride_c", c, o->batch, o->batch_stride_c, &batch->c);
}

static fulmen_status use_bias(const void *bias, const fulmen_matrix *c, fm_epilogue *epilogue) {
    fulmen_matrix row = fulmen_dense(bias, c->type, 1, c->cols);
    FM_TRY(fm_check_view("options.bias", &row, true));
    FM_TRY(fm_check_apart("options.bias", &row, c));
    epilogue->bias = (fm_operand){row.data, 0, fm_size_of(c->type), c->type, 0};
    return FULMEN_OK;
}

static double rounded(double x, fulmen_type type) {
    return fm_real_type(type) == FULMEN_F32 ? (float)x : x;
}

/* For a prepacked B, `b` gives only its shape and type. */
static fulmen_status check_operands(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                                    double beta, const fulmen_matrix *c, const fulmen_options *o,
                                    fm_call *call) {
    alpha = rounded(alpha, c->type), beta = rounded(beta, c->type);
    bool writes = c->rows > 0 && c->cols > 0, reads = writes && a->cols > 0 && alpha != 0;
    FM_TRY(fm_check_view("a", a, reads));
    FM_TRY(fm_check_view("b", b, reads));
    FM_TRY(fm_check_view("c", c, writes));
    FM_TRY(check_shapes(a, b, o->packed_b ? "packed_b" : "b", c));
    if (fm_is_complex(c->type) && o->activation != FULMEN_IDENTITY)
        return FM_INVALID("options.activation is set, which is for real numbers; c.type is %s",
                          fm_types[c->type].name);
    *call = (fm_call){
        .product = {c->rows, c->cols, a->cols, fm_operand_of(a), fm_operand_of(b), fm_operand_of(c),
                    alpha, beta},
        .epilogue.activation = o->activation,
        .batch.count = 1,
        .cpu = &fm_get_settings()->cpu,
        .mc = o->mc,
        .kc = o->kc,
        .nc = o->nc,
        .team = fm_team_of(o),
        .profiler = o->profiler,
    };
    FM_TRY(fm_choose_kernel(o->kernel, fm_named_type(b->type), &call->kernel));
    if (o->packed_b)
        FM_TRY(use_packed_b(o, call));
    else
        call->kernel = fm_running_kernel(call->kernel, b->type, o->precision);
    FM_TRY(fm_use_integer_options(o, c, writes, call));
    if (o->batch > 1) FM_TRY(use_batch(o, a, b, c, &call->batch));
    if (writes) FM_TRY(fm_check_output(c, o->batch, o->batch_stride_c));
    if (writes && o->bias) FM_TRY(use_bias(o->bias, c, &call->epilogue));
    if (reads) FM_TRY(fm_check_apart("a", a, c));
    if (reads && !o->packed_b) FM_TRY(fm_check_apart("b", b, c));
    if (!reads) call->batch.a = call->batch.b = 0; /* their pointers may be NULL */
    return FULMEN_OK;
}

fulmen_status fm_check_call(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                            double beta, const fulmen_matrix *c, const fulmen_options *options,
                            fm_call *call) {
    const fulmen_packed *packed = options->packed_b;
    if (!a || !c) return FM_INVALID("%s is NULL", a ? "c" : "a");
    if (!b && !packed) return FM_INVALID("b is NULL, and so is options.packed_b");
    if (b && packed) return FM_INVALID("b must be NULL when options.packed_b is set");
    if (b) return check_operands(alpha, a, b, beta, c, options, call);
    fulmen_matrix shape = {packed->panels.data, packed->panels.type, packed->k, packed->n, 1, 0};
    return check_operands(alpha, a, &shape, beta, c, options, call);
}
