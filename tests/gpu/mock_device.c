#include "mock_device.h"

#include "base/error.h"
#include "gpu/session.h"
#include "support/harness.h"
#include "support/operand.h"

#include <stdlib.h>
#include <string.h>

mock_state mock;

static const fm_gpu_device plain = {.name = "mock",
                                    .limits = {256, 256, 256, 256 << 10},
                                    .pair_types = 1 << FULMEN_F16 | 1 << FULMEN_BF16,
                                    .reads_transposed = true};

struct fm_gpu_buffer {
    int64_t bytes;
    char data[];
};

static const fm_gpu_buffer *latest_c;

static fm_gpu_device *device(void) {
    return fm_session_of(FULMEN_BACKEND_WGPU)->devices;
}

#define REQUIRE(condition)                                                                         \
    ((condition) || (print_error("breach of contract: %s\n", #condition), mock.breaches++, false))

static fulmen_status begin(void) {
    return ++mock.calls == mock.fail_at ? FM_FAIL(mock.failure, "injected failure") : FULMEN_OK;
}

static bool is_size(int64_t bytes, int64_t most) {
    return REQUIRE(mock.is_open) && REQUIRE(bytes > 0 && bytes % 16 == 0 && bytes <= most);
}

static fulmen_status find(fm_gpu_device *devices, int *count) {
    devices[0] = plain, *count = 1;
    return FULMEN_OK;
}

static fulmen_status open_device(void) {
    (void)REQUIRE(!mock.is_open);
    fulmen_status status = begin();
    mock.is_open = status == FULMEN_OK;
    return status;
}

static void close_device(void) {
    (void)REQUIRE(mock.is_open && mock.bytes == 0);
    mock.is_open = false;
}

static fulmen_status allocate(int64_t bytes, fm_gpu_buffer **buffer) {
    if (!is_size(bytes, device()->limits.buffer_bytes) || begin()) return mock.failure;
    if (mock.bytes + bytes > mock.memory) return FM_FAIL(FULMEN_OUT_OF_MEMORY, "mock is full");
    *buffer = must_allocate(sizeof **buffer + (size_t)bytes);
    memset((*buffer)->data, 0xff, (size_t)bytes);
    mock.bytes += (*buffer)->bytes = bytes;
    return FULMEN_OK;
}

static void free_buffer(fm_gpu_buffer *buffer) {
    mock.bytes -= buffer->bytes;
    free(buffer);
}

static fulmen_status upload(fm_gpu_buffer *to, const void *from, int64_t bytes,
                            const fm_team *team) {
    (void)team;
    if (!is_size(bytes, to->bytes) || begin()) return mock.failure;
    memcpy(to->data, from, (size_t)bytes);
    mock.uploaded += bytes;
    return FULMEN_OK;
}

/* A download that fails has already spoiled its destination. */
static fulmen_status download(void *to, fm_gpu_buffer *from, int64_t bytes, const fm_team *team) {
    (void)team;
    if (!is_size(bytes, from->bytes)) return mock.failure;
    memset(to, 0xff, (size_t)bytes);
    if (begin()) return mock.failure;
    memcpy(to, from->data, (size_t)bytes);
    mock.overlapped_downloads += from != latest_c;
    return FULMEN_OK;
}

static bool view(const fm_gpu_matrix *x, int64_t rows, int64_t cols, fulmen_matrix *seen) {
    const int64_t lines = x->is_transposed ? cols : rows, length = x->is_transposed ? rows : cols;
    *seen = (fulmen_matrix){x->buffer->data, x->type, lines, length, x->stride, 1};
    if (x->is_transposed) *seen = fulmen_transpose(*seen);
    return REQUIRE(x->stride >= length && x->stride % FM_GPU_PAD == 0) &&
           REQUIRE(lines * x->stride * (int64_t)type_size(x->type) <= x->buffer->bytes) &&
           REQUIRE(!x->is_transposed || device()->reads_transposed);
}

static bool is_padded_with_zeros(const fm_gpu_matrix *x, fulmen_matrix seen) {
    if (x->is_transposed) seen = fulmen_transpose(seen);
    for (int64_t i = 0; i < seen.rows; i++)
        for (int64_t j = seen.cols; j < x->stride; j++)
            if (element(&seen, i, j) != 0) return false;
    return true;
}

static bool can_read(fulmen_type a, fulmen_type b) {
    if (a == FULMEN_F32) return b == FULMEN_F32 || device()->b_types >> b & 1;
    return a == b && device()->pair_types >> b & 1;
}

static fulmen_status multiply(const fm_gpu_product *p) {
    const fm_gpu_limits *limits = &device()->limits;
    fulmen_matrix a, b, c;
    if (!REQUIRE(p->m > 0 && p->n > 0 && p->k > 0) ||
        !REQUIRE(p->m <= limits->m && p->n <= limits->n && p->k <= limits->k) ||
        !REQUIRE(can_read(p->a.type, p->b.type)) ||
        !REQUIRE(p->c.type == FULMEN_F32 && !p->c.is_transposed) || !view(&p->a, p->m, p->k, &a) ||
        !view(&p->b, p->k, p->n, &b) || !view(&p->c, p->m, p->n, &c) ||
        !REQUIRE(is_padded_with_zeros(&p->a, a) && is_padded_with_zeros(&p->b, b)) || begin())
        return mock.failure;
    mock.multiplies++;
    mock.narrow_multiplies += p->b.type != FULMEN_F32;
    mock.transposed_multiplies += p->a.is_transposed || p->b.is_transposed;
    const fulmen_options options = {.size = sizeof options,
                                    .threads = 1,
                                    .backend = FULMEN_BACKEND_CPU,
                                    .guard = FULMEN_GUARD_OFF,
                                    .bias = p->bias ? p->bias->data : NULL,
                                    .activation = p->activation};
    latest_c = p->c.buffer;
    return fulmen_matmul(p->alpha, &a, &b, p->beta, &c, &options);
}

/* With this defined, the linker leaves the real one in the archive. */
const fm_gpu_backend fm_wgpu_backend = {"wgpu",      find,   open_device, close_device, allocate,
                                        free_buffer, upload, multiply,    download};

fm_gpu_device *mock_reset(void) {
    assert_int_equal(fm_gpu_find(FULMEN_BACKEND_WGPU, NULL, NULL), FULMEN_OK);
    fm_gpu_release();
    assert_false(mock.is_open);
    assert_int_equal(mock.breaches, 0);
    mock = (mock_state){.memory = INT64_MAX, .failure = FULMEN_DEVICE_ERROR};
    *device() = plain;
    return device();
}
