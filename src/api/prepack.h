/* fulmen_pack() in steps, into memory of the caller's, for the default f32 kernel. */
#ifndef FM_API_PREPACK_H
#define FM_API_PREPACK_H

#include "pool/pool.h"

/* Describes a k×n matrix. The caller then gives its panels an address, aligned to a cache line. The
 * handle needs fm_drop_checksums, and no fulmen_packed_free. */
void fm_plan_default_packing(fulmen_packed *head, fulmen_type type, int64_t k, int64_t n,
                             fulmen_precision precision);

/* Packs the rows of a valid view as the columns from `first_col` on, where a panel starts. */
void fm_pack_rows(const fulmen_packed *packed, int64_t first_col, const fulmen_matrix *rows,
                  const fm_team *team);

#endif
