/* All that libfulmen_llm takes from libfulmen beyond the public headers. The table's symbol carries
 * the release's number, so the loader refuses to pair the two across releases. */
#ifndef FM_API_PRIVATE_H
#define FM_API_PRIVATE_H

#include "base/error.h"
#include "kernel/kernel.h"
#include "os/mapping.h"
#include "pool/pool.h"

/* Most entries are the function of the same name after "fm_". */
typedef struct fm_private_table {
    FM_PRINTF(1) void (*set_error)(const char *format, ...);
    fm_quoted (*quote)(const char *text);
    fulmen_status (*read_struct)(const char *name, void *to, size_t size, const void *from);
    fulmen_status (*write_struct)(const char *name, void *to, const void *from, size_t size);
    fulmen_status (*check_range)(const char *name, int64_t value, int64_t most);

    void *(*allocate)(int64_t bytes);
    void (*free)(void *memory);

    fulmen_status (*map_file)(const char *path, const char *label, fm_mapping *mapping);
    void (*unmap_file)(fm_mapping mapping);

    fm_team (*team_of)(const fulmen_options *options);
    void (*parallel_for)(const fm_team *team, int64_t count, fm_task_fn *task, const void *job);

    /* The default f32 kernel, or the nearest one whose tiles take strides. */
    const fm_kernel *(*strided_kernel)(void);
    void (*cover)(const fm_tiling *tiling, const fm_product *p);

    void (*plan_packing)(fulmen_packed *head, fulmen_type type, int64_t k, int64_t n,
                         fulmen_precision precision);
    void (*pack_rows)(const fulmen_packed *packed, int64_t first_col, const fulmen_matrix *rows,
                      const fm_team *team);
    void (*drop_checksums)(fulmen_packed *packed);
    void (*unpack_column)(const fulmen_packed *packed, int64_t col, float *values);
} fm_private_table;

extern FULMEN_API const fm_private_table fulmen_private_table;

/* A hash that changes if any of the model's files does. It is apart from the table, since a build
 * may leave the GGUF reader out. */
struct fulmen_gguf;
FULMEN_API uint64_t fulmen_private_gguf_identity(const struct fulmen_gguf *file);

#endif
