/* The entry that quantizes. */
#include "format/quantize.h"

#include "api/check.h"
#include "base/error.h"
#include "os/float_mode.h"

#include <inttypes.h>

static fulmen_status check_type(fulmen_type type) {
    if (!fm_is_type(type)) return FM_INVALID("type is %d, which is no type", type);
    if (type == FULMEN_Q8_0 || type == FULMEN_Q4_0) return FULMEN_OK;
    return FM_FAIL(fm_is_quantized(type) ? FULMEN_UNSUPPORTED : FULMEN_INVALID_ARGUMENT,
                   "type is %s; the quantizer makes q8_0 and q4_0", fm_types[type].name);
}

static fulmen_status check_arrays(int64_t n, const float *x, fulmen_type type, const void *blocks) {
    if (!x || !blocks) return FM_INVALID("%s is NULL", x ? "blocks" : "x");
    const uintptr_t from = (uintptr_t)x, to = (uintptr_t)blocks;
    if (from % sizeof *x) return FM_INVALID("x is not aligned to 4 bytes");
    const uintptr_t bytes = (uintptr_t)(n / fm_block_length(type) * fm_size_of(type));
    if (from < to ? to - from < (uintptr_t)n * sizeof *x : from - to < bytes)
        return FM_INVALID("blocks overlaps x; the output must not share memory with the input");
    return FULMEN_OK;
}

fulmen_status fulmen_quantize(int64_t n, const float *x, fulmen_type type, void *blocks) {
    FM_TRY(check_type(type));
    FM_TRY(fm_check_range("n", n, INT64_C(1) << 54));
    if (n % fm_block_length(type))
        return FM_INVALID("n is %" PRId64 "; it must be a multiple of %s's %" PRId64
                          " elements a block",
                          n, fm_types[type].name, fm_block_length(type));
    if (!n) return FULMEN_OK;
    FM_TRY(check_arrays(n, x, type, blocks));
    const int64_t bad = fm_first_unquantizable(n, x, type);
    if (bad < n)
        return FM_INVALID("x[%" PRId64 "] is %g; %s holds only magnitudes below %.0f", bad, x[bad],
                          fm_types[type].name, fm_quantizer_limit(type));
    fenv_t callers;
    fm_enter_default_float_mode(&callers);
    fm_quantize(n, x, type, blocks);
    fm_restore_float_mode(&callers);
    return FULMEN_OK;
}
