/* Short names for the builder's calls, so that a kernel reads as arithmetic. Those that end in
 * `_by` take a constant of x's type.
 *
 * C leaves the order of a call's arguments open, so at most one of them may emit an instruction:
 * otherwise the text would depend on the compiler that built Fulmen. */
#ifndef FM_GPU_KERNELS_NOTATION_H
#define FM_GPU_KERNELS_NOTATION_H

#include "ptx/verbatim.h"

#include <stdbool.h>

typedef fulmen_ptx_value value;

static inline value u32(fulmen_ptx *p, int64_t constant) {
    return fulmen_ptx_int(p, FULMEN_PTX_U32, constant);
}

static inline value f32(fulmen_ptx *p, double constant) {
    return fulmen_ptx_real(p, FULMEN_PTX_F32, constant);
}

static inline value variable(fulmen_ptx *p, value start) {
    return fulmen_ptx_op1(p, FULMEN_PTX_MOVE, start);
}

static inline value zero_variable(fulmen_ptx *p, fulmen_ptx_type type) {
    return variable(p, type == FULMEN_PTX_F32 ? fulmen_ptx_real(p, type, 0)
                                              : fulmen_ptx_int(p, type, 0));
}

static inline value apply_by(fulmen_ptx *p, fulmen_ptx_opcode opcode, value x, int64_t constant) {
    return fulmen_ptx_op2(p, opcode, x, fulmen_ptx_int(p, x.type, constant));
}

static inline value add(fulmen_ptx *p, value x, value y) {
    return fulmen_ptx_op2(p, FULMEN_PTX_ADD, x, y);
}

static inline value sub(fulmen_ptx *p, value x, value y) {
    return fulmen_ptx_op2(p, FULMEN_PTX_SUB, x, y);
}

static inline value mul(fulmen_ptx *p, value x, value y) {
    return fulmen_ptx_op2(p, FULMEN_PTX_MUL, x, y);
}

static inline value least(fulmen_ptx *p, value x, value y) {
    return fulmen_ptx_op2(p, FULMEN_PTX_MIN, x, y);
}

static inline value below(fulmen_ptx *p, value x, value y) {
    return fulmen_ptx_op2(p, FULMEN_PTX_LT, x, y);
}

static inline value both(fulmen_ptx *p, value x, value y) {
    return fulmen_ptx_op2(p, FULMEN_PTX_AND, x, y);
}

static inline value choose(fulmen_ptx *p, value condition, value x, value otherwise) {
    return fulmen_ptx_op3(p, FULMEN_PTX_SELECT, x, otherwise, condition);
}

static inline value add_by(fulmen_ptx *p, value x, int64_t constant) {
    return constant ? apply_by(p, FULMEN_PTX_ADD, x, constant) : x;
}

static inline value mul_by(fulmen_ptx *p, value x, int64_t constant) {
    return apply_by(p, FULMEN_PTX_MUL, x, constant);
}

/* x·constant + y */
static inline value mad_by(fulmen_ptx *p, value x, int64_t constant, value y) {
    return fulmen_ptx_op3(p, FULMEN_PTX_MAD, x, fulmen_ptx_int(p, x.type, constant), y);
}

/* x·y + z */
static inline value mad(fulmen_ptx *p, value x, value y, value z) {
    return fulmen_ptx_op3(p, FULMEN_PTX_MAD, x, y, z);
}

/* A negative number of bits shifts to the left. */
static inline value shift_right(fulmen_ptx *p, value x, int bits) {
    if (bits == 0) return x;
    return fulmen_ptx_op2(p, bits > 0 ? FULMEN_PTX_SHR : FULMEN_PTX_SHL, x,
                          u32(p, bits > 0 ? bits : -bits));
}

static inline value bit_cast(fulmen_ptx *p, fulmen_ptx_type type, value x) {
    value result = {.type = type};
    fulmen_ptx_emit(p, FULMEN_PTX_BITCAST, &result, 1, &x, 1);
    return result;
}

/* Each hexadecimal digit of the selector picks a byte: 0 to 3 from x, and 4 to 7 from y. */
static inline value pick_bytes(fulmen_ptx *p, fulmen_ptx_type type, value x, value y,
                               int selector) {
    value values[] = {{.type = type}, x, y, u32(p, selector)};
    fm_ptx_verbatim(p, "prmt.b32 #, #, #, #", values, 4);
    return values[0];
}

/* (x & mask) | rest. Given two constants, ptxas would make two instructions of it. */
static inline value splice(fulmen_ptx *p, fulmen_ptx_type type, value x, uint32_t mask,
                           value rest) {
    value values[] = {{.type = type}, x, u32(p, mask), rest};
    fm_ptx_verbatim(p, "lop3.b32 #, #, #, #, 0xea", values, 4);
    return values[0];
}

/* For a power of two. ptxas would divide by a constant as slowly as by anything else. */
static inline value divide_by(fulmen_ptx *p, value x, int divisor) {
    return shift_right(p, x, __builtin_ctz((unsigned)divisor));
}

/* x / length, rounded up, for a power of two. */
static inline value count_pieces(fulmen_ptx *p, value x, int length) {
    return divide_by(p, add_by(p, x, length - 1), length);
}

/* x / unit % count, for powers of two. */
static inline value digit(fulmen_ptx *p, value x, int unit, int count) {
    return apply_by(p, FULMEN_PTX_AND, divide_by(p, x, unit), count - 1);
}

static inline value is_multiple(fulmen_ptx *p, value x, int power_of_two) {
    return apply_by(p, FULMEN_PTX_EQ, digit(p, x, 1, power_of_two), 0);
}

/* address + count·stride, for a U32 count and a stride in bytes. */
static inline value step(fulmen_ptx *p, value address, value count, value stride) {
    return fulmen_ptx_index(p, address,
                            mul(p, fulmen_ptx_convert(p, FULMEN_PTX_S64, count), stride), 1);
}

/* address += stride·count */
static inline void advance(fulmen_ptx *p, value address, value stride, int count) {
    fulmen_ptx_assign(p, address, fulmen_ptx_index(p, address, stride, count));
}

static inline void increase(fulmen_ptx *p, value x, int amount) {
    fulmen_ptx_assign(p, x, add_by(p, x, amount));
}

/* The offset of the next stage in a ring. */
static inline value next_stage(fulmen_ptx *p, value offset, int stage_bytes, int stages) {
    const value next = add_by(p, offset, stage_bytes);
    return choose(p, apply_by(p, FULMEN_PTX_LT, next, (int64_t)stages * stage_bytes), next,
                  u32(p, 0));
}

/* sum += x·y */
static inline void accumulate(fulmen_ptx *p, value sum, value x, value y) {
    fulmen_ptx_emit(p, FULMEN_PTX_MAD, &sum, 1, (value[]){x, y, sum}, 3);
}

/* With LOAD or an LDMATRIX. Each of `into` that is no register yet becomes one of `type`. */
static inline void load_with(fulmen_ptx *p, fulmen_ptx_opcode opcode, fulmen_ptx_type type,
                             value *into, int count, value address, int offset) {
    for (int i = 0; i < count; i++)
        into[i].type = type;
    fulmen_ptx_emit(p, opcode, into, count, (value[]){address, u32(p, offset)}, 2);
}

static inline void load(fulmen_ptx *p, fulmen_ptx_type type, value *into, int count, value address,
                        int offset) {
    load_with(p, FULMEN_PTX_LOAD, type, into, count, address, offset);
}

static inline void store(fulmen_ptx *p, value address, int offset, const value *from, int count) {
    value operands[2 + 4] = {address, u32(p, offset)};
    for (int i = 0; i < count; i++)
        operands[2 + i] = from[i];
    fulmen_ptx_emit(p, FULMEN_PTX_STORE, NULL, 0, operands, 2 + count);
}

/* Guards the next instruction, unless `condition` is NULL. */
static inline void only_if(fulmen_ptx *p, const value *condition) {
    if (condition) fulmen_ptx_when(p, *condition);
}

static inline void barrier(fulmen_ptx *p) {
    fulmen_ptx_emit(p, FULMEN_PTX_BARRIER, NULL, 0, NULL, 0);
}

/* Closes the group of asynchronous copies that the thread has started since the last. */
static inline void commit_copies(fulmen_ptx *p) {
    fulmen_ptx_emit(p, FULMEN_PTX_CP_ASYNC_COMMIT, NULL, 0, NULL, 0);
}

/* Waits for all but the thread's latest groups. */
static inline void await_copies(fulmen_ptx *p, int unfinished) {
    fulmen_ptx_emit(p, FULMEN_PTX_CP_ASYNC_WAIT, NULL, 0, (value[]){u32(p, unfinished)}, 1);
}

#endif
