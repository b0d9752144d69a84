/* Copies A, of m×k elements of 16 bits, to B, whose lines start on
 * 16 bytes and have room for whole chunks. B is the transpose, so its lines are its columns. That
 * one pass lets an unaligned operand take the pipelined loop of a kernel that reads it many times.
 * n must equal k. */
#include "gpu/kernels/families.h"

static void write_kernel(const fm_gpu_frame *whole) {
    const fm_gpu_frame frame = fm_gpu_at_own_tile(whole);
    fulmen_ptx *p = frame.p;
    const fm_gpu_side *from = &frame.sides[0], *to = &whole->sides[1];
    fulmen_ptx_bounds(p, frame.shape->threads, frame.shape->resident);
    const value row = digit(p, frame.thread, 32, frame.shape->rows);
    const value col = mad_by(p, digit(p, frame.thread, 1, 32), from->chunk_length, frame.col);
    const value has_row = below(p, row, from->extent);
    fulmen_ptx_if(p, both(p, has_row, below(p, col, frame.k)));
    value words[4];
    fm_gpu_gather(&frame, from, fm_gpu_address(p, from, row, col), row, col, words);
    store(p, fm_gpu_address(p, to, add(p, frame.row, row), col), 0, words, 4);
    fulmen_ptx_end(p);
}

const fm_gpu_family fm_gpu_realign = {write_kernel, NULL};
