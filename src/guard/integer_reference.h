/* The plain scalar loop for integers. It shares no arithmetic with the kernels. */
#ifndef FM_GUARD_INTEGER_REFERENCE_H
#define FM_GUARD_INTEGER_REFERENCE_H

#include "plan/call.h"

/* Runs the call on this thread. Up to the activation, it gives the bits that the kernels give. */
void fm_integer_reference(const fm_call *call);

/* Element (i, step) of a u8 or s8 A, less its zero point. */
FM_INLINE int fm_centred_a(const fm_operand *a, const fm_epilogue *e, int64_t i, int64_t step) {
    const char *at = fm_element(a, i, step);
    return (a->type == FULMEN_U8 ? *(const uint8_t *)at : *(const int8_t *)at) - e->a_zero_point;
}

FM_INLINE int fm_zero_point_of_b(const fm_epilogue *e, int64_t j) {
    return e->b_zero_points ? e->b_zero_points[j] : 0;
}

/* The sum for element (i, j) of one product, with the zero points of `e`. */
int32_t fm_integer_sum(const fm_product *p, const fm_epilogue *e, int64_t i, int64_t j);

/* What element (i, j) of an f32 C becomes before the activation, given its sum. */
FM_INLINE float fm_scaled_sum(const fm_product *p, const fm_epilogue *e, int64_t i, int64_t j,
                              int32_t sum) {
    const float alpha = (float)p->alpha;
    float x = (float)sum * (e->b_scales ? alpha * e->b_scales[j] : alpha);
    if (p->beta != 0) x += (float)p->beta * *(const float *)fm_element(&p->c, i, j);
    return e->bias.data ? x + *(const float *)fm_element(&e->bias, i, j) : x;
}

/* The same for an s32 C. */
FM_INLINE uint32_t fm_wrapped_sum(const fm_product *p, const fm_epilogue *e, int64_t i, int64_t j,
                                  int32_t sum) {
    const uint32_t old = p->beta != 0 ? *(const uint32_t *)fm_element(&p->c, i, j) : 0;
    const uint32_t bias = e->bias.data ? *(const uint32_t *)fm_element(&e->bias, i, j) : 0;
    return (uint32_t)sum + old + bias;
}

#endif
