#include "gpu/resident.h"

#include "base/error.h"
#include "base/try.h"
#include "gemm/packed.h"
#include "gpu/stage.h"
#include "os/memory.h"

enum { COPIES = 2 };

fulmen_status fm_resident_block(const fm_session *session, const fm_call *call, fulmen_type type,
                                int64_t row, int64_t col, fm_gpu_matrix *matrix) {
    const fm_product *p = &call->product;
    fm_resident *resident = call->packed->resident;
    const fm_gpu_tile *tile = &resident->tile;
    const int64_t index = col / tile->n * fm_ceil_div(p->k, tile->k) + row / tile->k;
    fm_gpu_buffer **kept = &resident->buffers[index + (type == FULMEN_F32 ? resident->blocks : 0)];

    const fm_window block = {row, col, fm_min(tile->k, p->k - row), fm_min(tile->n, p->n - col)};
    int64_t bytes = 0;
    *matrix = fm_lay_out((fm_form){type, false}, &block, &bytes);
    matrix->buffer = *kept;
    if (*kept) return FULMEN_OK;
    FM_TRY(session->functions->allocate(bytes, &matrix->buffer));
    fulmen_status status = fm_upload_block(session, call, FM_ROLE_B, &p->b, &block, matrix);
    if (status == FULMEN_OK)
        *kept = matrix->buffer;
    else
        session->functions->free(matrix->buffer);
    return status;
}

void fm_evict(const fm_session *session, fm_resident *resident) {
    for (int64_t i = 0; i < COPIES * resident->blocks; i++) {
        if (resident->buffers[i]) session->functions->free(resident->buffers[i]);
        resident->buffers[i] = NULL;
    }
}

void fm_evict_residents(fm_session *session) {
    for (fm_resident *resident = session->residents; resident; resident = resident->next)
        fm_evict(session, resident);
}

static void remove_from(const fm_session *session, fm_resident *resident) {
    fm_evict(session, resident);
    *resident->link = resident->next;
    if (resident->next) resident->next->link = resident->link;
}

static fulmen_status upload_all(const fm_session *session, const fm_call *call) {
    const fm_product *p = &call->product;
    const fm_gpu_device *device = &session->devices[0];
    const fm_gpu_tile *tile = &call->packed->resident->tile;
    const bool stays_narrow = (device->pair_types | device->b_types) >> p->b.type & 1;
    fm_gpu_matrix matrix;
    for (int64_t col = 0; col < p->n; col += tile->n)
        for (int64_t row = 0; row < p->k; row += tile->k)
            FM_TRY(fm_resident_block(session, call, stays_narrow ? p->b.type : FULMEN_F32, row, col,
                                     &matrix));
    return FULMEN_OK;
}

static fulmen_status keep(fulmen_backend backend, const fm_call *call, fulmen_packed *packed) {
    fm_session *session = fm_session_of(backend);
    /* The least m that a call may be cut to must fit beside any block. */
    fm_gpu_tile tile = {FM_GPU_GRAIN, fm_max(packed->n, 1), fm_max(packed->k, 1)};
    fm_gpu_cut(&session->devices[0], false, &tile);
    const int64_t blocks = fm_ceil_div(packed->n, tile.n) * fm_ceil_div(packed->k, tile.k);
    const size_t table_bytes = (size_t)blocks * COPIES * sizeof(fm_gpu_buffer *);
    fm_resident *resident = fm_allocate((int64_t)(sizeof *resident + table_bytes));
    if (!resident) return FM_FAIL(FULMEN_OUT_OF_MEMORY, "out of memory on the host");
    *resident = (fm_resident){backend, session->residents, &session->residents, tile, blocks};
    memset(resident->buffers, 0, table_bytes);
    if (resident->next) resident->next->link = &resident->next;
    session->residents = packed->resident = resident;

    fulmen_status status = blocks ? upload_all(session, call) : FULMEN_OK;
    if (status == FULMEN_OUT_OF_MEMORY) {
        fm_session_free_scratch(session);
        status = upload_all(session, call);
    }
    if (status != FULMEN_OK) {
        remove_from(session, resident);
        fm_free(resident);
        packed->resident = NULL;
    }
    return status;
}

fulmen_status fm_gpu_keep(fulmen_backend backend, const fm_call *call, fulmen_packed *packed) {
    FM_TRY(fm_gpu_check_sums(backend, call));
    FM_TRY(fm_gpu_enter(backend, NULL));
    return fm_gpu_leave(backend, keep(backend, call, packed));
}

void fm_gpu_drop(fulmen_packed *packed) {
    fm_resident *resident = packed->resident;
    if (!resident) return;
    if (fm_session_visit(resident->backend)) {
        remove_from(fm_session_of(resident->backend), resident);
        (void)fm_gpu_leave(resident->backend, FULMEN_OK);
    }
    fm_free(resident);
}

fulmen_backend fm_gpu_home(const fulmen_packed *packed) {
    return packed && packed->resident ? packed->resident->backend : FULMEN_BACKEND_CPU;
}
