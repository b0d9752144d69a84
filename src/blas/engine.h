/* What the routines take from libfulmen: a type's vector loops, threads, and products. */
#ifndef FM_BLAS_ENGINE_H
#define FM_BLAS_ENGINE_H

#include "api/blas.h"
#include "blas/scalar.h"

typedef struct fm_engine {
    fulmen_type type;
    bool is_alone; /* the work is part of a task, and keeps to its thread */
    const fm_vector_unit *unit;
    const fm_loops *loops;
} fm_engine;

FM_INLINE fm_engine engine_for(fulmen_type type) {
    const fm_vector_unit *unit = fulmen_private_unit(type);
    return (fm_engine){type, false, unit, &unit->loops[fm_is_complex(type)]};
}

/* The time of a pass over so many elements, which a core reads from its L2 cache. */
FM_INLINE double cycles_to_read(const fm_engine *e, double elements) {
    return elements * (double)fm_size_of(e->type) / 32;
}

/* The time of so many multiply-adds in register tiles. */
FM_INLINE double cycles_to_multiply(const fm_engine *e, double multiply_adds) {
    return multiply_adds * (fm_is_complex(e->type) ? 2 : 0.5) / e->unit->lanes;
}

FM_INLINE fm_team team_for(const fm_engine *e, double cycles) {
    enum { TOO_FEW_CYCLES = 4000 }; /* this only saves the call */
    if (e->is_alone || cycles < TOO_FEW_CYCLES) return (fm_team){.threads = 1};
    return fulmen_private_team(cycles);
}

typedef void fm_range_fn(const void *job, int64_t first, int64_t end, int thread);

/* Cuts [0, count) at multiples of `granule`, into so many ranges for each thread. One range each
 * keeps a repeated call's data in the same caches; more of them even out uneven work. The cuts
 * depend on the team, so no result may depend on them. */
void fm_share_among_team(const fm_team *team, int64_t count, int64_t granule, int ranges_each,
                         fm_range_fn *run, const void *job);

FM_INLINE void fm_share(fm_team team, int64_t count, int64_t granule, int ranges_each,
                        fm_range_fn *run, const void *job) {
    if (team.threads == 1 || count <= granule)
        run(job, 0, count, 0);
    else
        fm_share_among_team(&team, count, granule, ranges_each, run, job);
}

/* C = alpha·A·B + beta·C. It sets the call's own alpha and beta from these. */
void fm_multiply(const fm_engine *e, fm_blas_call *call, fm_scalar alpha, fm_scalar beta);

/* C = beta·C on that half, where a beta of 0 does not read C. One stride of C is a unit. */
void fm_scale_matrix(const fm_engine *e, const fm_operand *c, int64_t rows, int64_t cols,
                     fm_half half, fm_scalar beta);

#endif
