/* Prepacked B. */
#ifndef FM_GEMM_PACKED_H
#define FM_GEMM_PACKED_H

#include "guard/guard.h"
#include "plan/call.h"

struct fulmen_packed {
    const fm_kernel *named;  /* the kernel that was asked for */
    const fm_kernel *kernel; /* the one that runs: the same, or one that rounds A */
    int64_t k, n, kc;        /* a kc of 0 is left to the plan, which takes it from k */
    fm_operand panels;       /* each runs the whole of k */
    fulmen_precision precision;
    struct fm_resident *resident; /* its copy on a GPU, or NULL */
    fm_checksum_slot checksums;
};

/* The one part of a handle that changes once it is made. NULL for no handle. */
FM_INLINE fm_checksum_slot *fm_slot_of(const fulmen_packed *packed) {
    return packed ? (fm_checksum_slot *)&packed->checksums : NULL;
}

/* Must precede the release of the handle's memory. NULL is ignored. */
void fm_drop_checksums(fulmen_packed *packed);

/* Fills in *head, and returns the bytes of the whole handle, or INT64_MAX. */
int64_t fm_plan_packing(fulmen_packed *head, const fm_kernel *named, const fm_kernel *kernel,
                        fulmen_type type, int64_t k, int64_t n);

/* Fills so many columns of a handle's panels with b. A panel starts at the first. */
void fm_pack_columns(const fulmen_packed *packed, int64_t first, int64_t cols, const fm_team *team,
                     const fm_operand *b);

/* Makes that handle in `memory`, which is aligned to a cache line. */
fulmen_packed *fm_prepack(void *memory, const fulmen_packed *head, const fm_team *team,
                          const fm_operand *b);

/* One column of a B that sums in f32: k values. */
void fm_unpack_column(const fulmen_packed *packed, int64_t col, float *values);

#endif
