#include "llm/convert/safetensors.h"

#include "llm/convert/documents.h"
#include "llm/failure.h"
#include "llm/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_HEADER_MIB = 16, LONGEST_ROW = 1 << 20 };

bool holds_weights(const char *path) {
    return strcmp(path, "model.safetensors") == 0 ||
           fnmatch("model*-of-*.safetensors", path, FNM_PATHNAME) == 0;
}

static json_t *read_header(const char *path, int descriptor, int64_t file_bytes, int64_t *end) {
    uint64_t bytes = 0;
    if (pread(descriptor, &bytes, sizeof bytes, 0) != sizeof bytes ||
        bytes > (uint64_t)MOST_HEADER_MIB << 20 || (int64_t)(bytes + sizeof bytes) > file_bytes) {
        report_error(
            "%s is cut short, or is not a safetensors file with a header of at most %d MiB", path,
            MOST_HEADER_MIB);
        return NULL;
    }
    *end = (int64_t)(bytes + sizeof bytes);
    char *text = malloc(bytes + 1);
    json_error_t error = {.text = "it cannot be read"};
    json_t *entries = text && pread(descriptor, text, bytes, sizeof bytes) == (ssize_t)bytes
                          ? json_loadb(text, bytes, JSON_REJECT_DUPLICATES, &error)
                          : NULL;
    free(text);
    if (json_is_object(entries)) return entries;
    report_error("the header of %s is damaged: %s", path, entries ? "it is no object" : error.text);
    json_decref(entries);
    return NULL;
}

static bool add_entry(safetensors *s, const char *path, const char *name, json_t *entry,
                      int64_t data_start, int64_t data_bytes) {
    const json_t *offsets = member(entry, "data_offsets");
    const json_int_t first = json_integer_value(json_array_get(offsets, 0)),
                     end = json_integer_value(json_array_get(offsets, 1));
    if (json_array_size(offsets) != 2 || first < 0 || first > end || end > data_bytes)
        return FAIL("the tensor %s lies outside %s, which may be cut short", name, path);
    if (member(s->untaken, name))
        return FAIL("the tensor %s is in %s and in another file", name, path);
    return (json_object_set_new(entry, "file", json_integer(s->files - 1)) == 0 &&
            json_object_set_new(entry, "start", json_integer(data_start + first)) == 0 &&
            json_object_set_new(entry, "bytes", json_integer(end - first)) == 0 &&
            json_object_set(s->untaken, name, entry) == 0) ||
           FAIL("out of memory");
}

bool safetensors_add(safetensors *s, const char *path) {
    if (s->files == MOST_FILES)
        return FAIL("the model has more than %d files of weights", MOST_FILES);
    if (!s->untaken) s->untaken = json_object();
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0) s->descriptors[s->files++] = descriptor;
    struct stat about;
    if (descriptor < 0 || fstat(descriptor, &about) != 0)
        return FAIL("cannot open %s: %s", path, strerror(errno));
    int64_t start = 0;
    json_t *entries = read_header(path, descriptor, about.st_size, &start);
    json_object_del(entries, "__metadata__");
    bool done = entries;
    for (void *at = json_object_iter(entries); done && at; at = json_object_iter_next(entries, at))
        done = add_entry(s, path, json_object_iter_key(at), json_object_iter_value(at), start,
                         about.st_size - start);
    json_decref(entries);
    return done;
}

bool safetensors_open(safetensors *s, const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) return FAIL("cannot open %s: %s", folder, strerror(errno));
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(listing));) {
        if (!holds_weights(entry->d_name)) continue;
        char *path = format_text("%s/%s", folder, entry->d_name);
        done = path && safetensors_add(s, path);
        free(path);
    }
    closedir(listing);
    return done && (s->files || FAIL("%s has no model.safetensors", folder));
}

void safetensors_close(safetensors *s) {
    while (s->files)
        close(s->descriptors[--s->files]);
    json_decref(s->untaken);
}

bool safetensors_describe(const safetensors *s, const char *name, source_tensor *t) {
    const json_t *entry = member(s->untaken, name), *shape = member(entry, "shape");
    *t = (source_tensor){.descriptor = s->descriptors[json_integer_value(member(entry, "file"))],
                         .type = says(entry, "dtype", "BF16")  ? FULMEN_BF16
                                 : says(entry, "dtype", "F16") ? FULMEN_F16
                                                               : FULMEN_F32,
                         .start = json_integer_value(member(entry, "start")),
                         .rows = 1,
                         .cols = 1};
    if (t->type == FULMEN_F32 && !says(entry, "dtype", "F32"))
        return FAIL("the tensor %s has the type '%s'; Fulmen converts F32, F16 and BF16", name,
                    text_of(entry, "dtype", ""));
    const int64_t bytes = json_integer_value(member(entry, "bytes"));
    bool fits = json_array_size(shape) >= 1 && json_array_size(shape) <= MOST_DIMENSIONS;
    for (; fits && (size_t)t->dimensions < json_array_size(shape); t->dimensions++) {
        t->rows *= t->cols;
        t->cols = t->shape[t->dimensions] =
            json_integer_value(json_array_get(shape, (size_t)t->dimensions));
        fits = t->cols >= 1 && t->cols <= bytes / t->rows;
    }
    if (!fits || stored_bytes(t->type, t->rows * t->cols) != bytes)
        return FAIL("the shape of the tensor %s does not fit its bytes", name);
    return t->cols <= LONGEST_ROW ||
           FAIL("the tensor %s has rows of more than %d elements", name, LONGEST_ROW);
}

bool read_rows(const source_tensor *t, int64_t first, int64_t rows, void *data) {
    const int64_t row_bytes = stored_bytes(t->type, t->cols);
    const ssize_t bytes =
        pread(t->descriptor, data, (size_t)(rows * row_bytes), t->start + first * row_bytes);
    return bytes == rows * row_bytes || FAIL("cannot read the weights: %s",
                                             bytes < 0 ? strerror(errno) : "a file was cut short");
}
