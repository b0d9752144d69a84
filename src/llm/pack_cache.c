/* The file is the packed bytes and then a seal. The seal's key names the model's files and the
 * layouts, and its sum is of the bytes. Two builds may give one layout different meanings, so the
 * first panel of each tensor is also packed anew, and compared. */
#include "llm/pack_cache.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { TASK_BYTES = 4 << 20, CHAINS = 4 };

typedef struct seal {
    uint64_t key, sum;
} seal;

typedef struct summing {
    const char *memory;
    int64_t bytes;
    _Atomic uint64_t *sum;
} summing;

/* Fletcher's sums, on 64-bit words. The size is a multiple of a cache line. */
static void sum_task(const void *job, int64_t index, int thread) {
    (void)thread;
    typedef uint64_t words __attribute__((vector_size(16)));
    const summing *s = job;
    const char *at = s->memory + index * TASK_BYTES;
    const char *end = s->memory + fm_min((index + 1) * TASK_BYTES, s->bytes);
    words sums[CHAINS] = {0}, sums_of_sums[CHAINS] = {0};
    while (at < end) {
        FM_UNROLL for (int i = 0; i < CHAINS; i++, at += sizeof(words)) {
            words next;
            memcpy(&next, at, sizeof next);
            sums[i] += next ^ (next >> 29), sums_of_sums[i] += sums[i];
        }
    }
    uint64_t hash = (uint64_t)index;
    FM_UNROLL for (int i = 0; i < 2 * CHAINS; i++) {
        hash = fm_mix(fm_mix(hash, sums[i / 2][i % 2]), sums_of_sums[i / 2][i % 2]);
    }
    atomic_fetch_add(s->sum, hash);
}

static uint64_t sum_of(const char *memory, int64_t bytes, const fm_team *team) {
    _Atomic uint64_t sum = 0;
    ENGINE.parallel_for(team, fm_ceil_div(bytes, TASK_BYTES), sum_task,
                        &(summing){memory, bytes, &sum});
    return sum;
}

static uint64_t key_of(const fulmen_gguf *file, const fm_tensors *tensors) {
    uint64_t key = fulmen_private_gguf_identity(file);
    for (const fm_slot *slot = tensors->slots; slot; slot = slot->next) {
        if (!slot->linears) continue;
        const fulmen_packed *part = &slot->linears->parts[slot->part];
        for (const char *letter = part->kernel->name; *letter; letter++)
            key = fm_mix(key, (uint64_t)*letter);
        const int64_t layout[] = {part->n, part->k, part->panels.col, part->panels.panel,
                                  slot->first_col};
        for (size_t i = 0; i < FM_COUNT(layout); i++)
            key = fm_mix(key, (uint64_t)layout[i]);
    }
    return key;
}

/* It packs over a copy of the cached panel, since a layout may have gaps that nothing writes. */
static bool starts_alike(const fm_slot *slot) {
    fulmen_packed part = slot->linears->parts[slot->part];
    const int64_t width = fm_max(part.panels.panel, 1), bytes = width * part.panels.col;
    const char *cached = fm_element(&part.panels, 0, slot->first_col);
    part.panels.data = ENGINE.allocate(bytes);
    if (!part.panels.data) return false;
    memcpy(part.panels.data, cached, (size_t)bytes);
    fulmen_matrix rows = slot->view;
    rows.rows = fm_min(rows.rows / slot->copies, width);
    ENGINE.pack_rows(&part, 0, &rows, &(fm_team){.threads = 1});
    const bool is_alike = memcmp(part.panels.data, cached, (size_t)bytes) == 0;
    ENGINE.free(part.panels.data);
    return is_alike;
}

bool fm_map_pack_cache(const char *path, const fulmen_gguf *file, const fm_team *team,
                       fulmen_model *model) {
    const fm_tensors *tensors = &model->weights.tensors;
    const int64_t bytes = tensors->packed_bytes;
    fm_mapping mapping = {0};
    if (ENGINE.map_file(path, "the pack cache", &mapping) != FULMEN_OK) return false;
    seal found = {0};
    bool is_good = mapping.bytes == (size_t)bytes + sizeof found;
    if (is_good) memcpy(&found, (const char *)mapping.data + bytes, sizeof found);
    is_good = is_good && found.key == key_of(file, tensors) &&
              found.sum == sum_of(mapping.data, bytes, team);
    if (is_good) fm_place_tensors(tensors, (char *)mapping.data);
    for (const fm_slot *slot = tensors->slots; is_good && slot; slot = slot->next)
        is_good = !slot->linears || starts_alike(slot);
    if (is_good)
        model->mapping = mapping;
    else
        ENGINE.unmap_file(mapping);
    return is_good;
}

/* Returns 0, or the errno of a failure. It closes the descriptor. */
static int write_whole(int descriptor, const char *memory, int64_t bytes, seal last) {
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) return close(descriptor), ENOMEM;
    const bool is_written = fwrite(memory, 1, (size_t)bytes, stream) == (size_t)bytes &&
                            fwrite(&last, sizeof last, 1, stream) == 1;
    const int error = is_written ? 0 : errno;
    return fclose(stream) != 0 && !error ? errno : error;
}

static bool holds_a_model(const char *path) {
    fm_mapping old = {0};
    if (ENGINE.map_file(path, "the pack cache", &old) != FULMEN_OK) return false;
    const bool is_model = old.bytes >= 4 && memcmp(old.data, "GGUF", 4) == 0;
    ENGINE.unmap_file(old);
    return is_model;
}

bool fm_write_pack_cache(const char *path, const fulmen_gguf *file, const fm_team *team,
                         fulmen_model *model) {
    const fm_tensors *tensors = &model->weights.tensors;
    if (holds_a_model(path)) {
        fm_warn(&model->warnings, "the pack cache %s is a GGUF file, and is left alone",
                QUOTED(path));
        return false;
    }
    const size_t room = strlen(path) + sizeof ".XXXXXX";
    char *draft = ENGINE.allocate((int64_t)room);
    if (!draft) return false;
    (void)snprintf(draft, room, "%s.XXXXXX", path);
    const seal last = {key_of(file, tensors), sum_of(model->memory, tensors->packed_bytes, team)};
    const int descriptor = mkstemp(draft);
    int error = descriptor < 0
                    ? errno
                    : write_whole(descriptor, model->memory, tensors->packed_bytes, last);
    if (!error && rename(draft, path) != 0) error = errno;
    if (error && descriptor >= 0) (void)remove(draft);
    if (error)
        fm_warn(&model->warnings, "cannot write the pack cache %s: %s", QUOTED(path),
                strerror(error));
    ENGINE.free(draft);
    return !error;
}
