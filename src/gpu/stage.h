/* Bringing a block of an operand, of any strides and type, into the form that a device reads. */
#ifndef FM_GPU_STAGE_H
#define FM_GPU_STAGE_H

#include "base/arith.h"
#include "gpu/session.h"

/* Which rows and columns of an operand make up a block. */
typedef struct fm_window {
    int64_t first_row, first_col, rows, cols;
} fm_window;

/* How an operand lies on the device. */
typedef struct fm_form {
    fulmen_type type;
    bool is_transposed;
} fm_form;

/* A block in that form, with no buffer yet; *bytes is what it needs. */
fm_gpu_matrix fm_lay_out(fm_form form, const fm_window *block, int64_t *bytes);

/* Uploads a block of x, which has that role in one product of the call. `to` is laid out for it,
 * and has x's type or f32. */
fulmen_status fm_upload_block(const fm_session *session, const fm_call *call, fm_role role,
                              const fm_operand *x, const fm_window *block, const fm_gpu_matrix *to);

/* Downloads a tile of C into the corner of `to`, which is f32. */
fulmen_status fm_download_tile(const fm_session *session, const fm_call *call, const fm_operand *to,
                               const fm_gpu_product *tile);

/* Host memory for the length of a call. Sizes that are common are kept for the next. */
fulmen_status fm_borrow(int64_t bytes, char **memory);
void fm_give_back(char *memory);

/* Those of the call's threads that a copy of so many elements can keep busy. */
FM_INLINE fm_team fm_team_for_copy(const fm_call *call, int64_t elements) {
    fm_team team = call->team;
    team.threads = (int)fm_clamp(elements >> 16, 1, team.threads);
    return team;
}

FM_INLINE bool fm_is_half(fulmen_type type) {
    return type == FULMEN_F16 || type == FULMEN_BF16;
}

/* Whether B's elements can be reached by its strides alone. */
FM_INLINE bool fm_has_plain_b(const fm_call *call) {
    fulmen_type type = call->product.b.type;
    return !call->packed && !call->product.b.panel && (type == FULMEN_F32 || fm_is_half(type));
}

FM_INLINE const fm_vector_unit *fm_f32_unit(const fm_call *call) {
    return fm_best_kernel(FULMEN_F32, call->cpu->features)->unit;
}

#endif
