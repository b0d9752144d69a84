#include "api/private.h"

#include "api/check.h"
#include "api/options.h"
#include "api/prepack.h"
#include "api/settings.h"
#include "gemm/cover.h"
#include "gemm/packed.h"
#include "os/memory.h"

static const fm_kernel *strided_kernel(void) {
    return fm_get_settings()->kernels[FULMEN_F32]->unit->kernel;
}

const fm_private_table fulmen_private_table = {
    .set_error = fm_set_error,
    .quote = fm_quote,
    .read_struct = fm_read_struct,
    .write_struct = fm_write_struct,
    .check_range = fm_check_range,
    .allocate = fm_allocate,
    .free = fm_free,
    .map_file = fm_map_file,
    .unmap_file = fm_unmap_file,
    .team_of = fm_team_of,
    .parallel_for = fm_parallel_for,
    .strided_kernel = strided_kernel,
    .cover = fm_cover,
    .plan_packing = fm_plan_default_packing,
    .pack_rows = fm_pack_rows,
    .drop_checksums = fm_drop_checksums,
    .unpack_column = fm_unpack_column,
};
