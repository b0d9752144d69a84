#include "api/integers.h"

#include "api/check.h"
#include "base/error.h"
#include "kernel/family/integer.h"

#include <inttypes.h>

fulmen_status fm_check_integer_b(fulmen_type type, int64_t k, bool has_zero_points) {
    if (type != FULMEN_S8)
        return FM_INVALID("b.type is %s; an integer b must be s8", fm_types[type].name);
    const int most = has_zero_points ? FM_MOST_INTEGER_STEPS / 2 : FM_MOST_INTEGER_STEPS;
    if (k <= most) return FULMEN_OK;
    return FM_FAIL(FULMEN_UNSUPPORTED,
                   "b has %" PRId64 " rows, so a sum could overflow s32; k must be at most %d%s", k,
                   most, has_zero_points ? " with options.b_zero_points" : "");
}

static fulmen_status check_s32_output(const fulmen_options *o, const fm_product *p) {
    if (p->alpha != 1 || (p->beta != 0 && p->beta != 1))
        return FM_INVALID("alpha is %g and beta is %g; with an s32 c, alpha must be 1, and beta 0 "
                          "or 1",
                          p->alpha, p->beta);
    if (o->b_scales || o->activation != FULMEN_IDENTITY)
        return FM_INVALID("options.%s is set, which needs an f32 c; c.type is s32",
                          o->b_scales ? "b_scales" : "activation");
    return FULMEN_OK;
}

static fulmen_status check_columns(const char *name, const void *values, fulmen_type type,
                                   const fulmen_matrix *c) {
    if (!values) return FULMEN_OK;
    const fulmen_matrix row = fulmen_dense(values, type, 1, c->cols);
    FM_TRY(fm_check_view(name, &row, true));
    return fm_check_apart(name, &row, c);
}

static fulmen_status refuse_on_floats(const fulmen_options *o, const fm_product *p) {
    const char *name = o->a_zero_point    ? "a_zero_point"
                       : o->b_zero_points ? "b_zero_points"
                       : o->b_scales      ? "b_scales"
                                          : NULL;
    if (!name) return FULMEN_OK;
    return FM_INVALID("options.%s is set, which is for u8 or s8 times s8; this is %s times %s",
                      name, fm_types[p->a.type].name, fm_types[p->b.type].name);
}

fulmen_status fm_use_integer_options(const fulmen_options *o, const fulmen_matrix *c, bool writes,
                                     fm_call *call) {
    const fm_product *p = &call->product;
    if (!fm_is_integer(p->b.type)) return refuse_on_floats(o, p);
    FM_TRY(fm_check_integer_b(p->b.type, p->k, o->b_zero_points != NULL));
    const int least = p->a.type == FULMEN_S8 ? INT8_MIN : 0, most = least + UINT8_MAX;
    if (o->a_zero_point < least || o->a_zero_point > most)
        return FM_INVALID("options.a_zero_point is %" PRId32 "; for %s it must be from %d to %d",
                          o->a_zero_point, fm_types[p->a.type].name, least, most);
    if (c->type == FULMEN_S32) FM_TRY(check_s32_output(o, p));
    if (writes) FM_TRY(check_columns("options.b_zero_points", o->b_zero_points, FULMEN_S8, c));
    if (writes) FM_TRY(check_columns("options.b_scales", o->b_scales, FULMEN_F32, c));

    call->epilogue.a_zero_point = o->a_zero_point;
    call->epilogue.b_zero_points = o->b_zero_points;
    call->epilogue.b_scales = o->b_scales;
    call->kc = 0; /* the kernel's own takes all of k */
    /* The engine scales C with float tiles, so what has no sums is left to the reference. */
    if (p->k == 0 || p->alpha == 0) call->kernel = NULL;
    return FULMEN_OK;
}
