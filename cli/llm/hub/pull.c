#include "llm/hub/pull.h"

#include "args.h"
#include "command.h"
#include "llm/convert/convert.h"
#include "llm/failure.h"
#include "llm/hub/download.h"
#include "llm/hub/folders.h"
#include "llm/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#define DIGITS "[0-9][0-9][0-9][0-9][0-9]"
enum { SHARD_ENDING = sizeof "-00001-of-00002.gguf" - 1 };

static const char help[] = "Usage: fulmen pull OWNER/NAME[:TYPE]\n"
                           "\n"
                           "Fetches a model from Hugging Face into ~/.cache/fulmen, and prints the "
                           "path of its GGUF file.\n"
                           "A repository without GGUF files is converted, to q8_0, q4_0, f16 or "
                           "bf16. Without a TYPE it takes\n"
                           "the first of q8_0, q4_k_m, q4_0, f16, bf16 and f32 that the cache has, "
                           "or else the repository.\n"
                           "It reads HF_TOKEN, HF_ENDPOINT and XDG_CACHE_HOME.\n"
                           "\n"
                           "Options:\n"
                           "  -h, --help  Show this help\n";

/* "model" stands for a repository's only GGUF file, whatever its name. */
static const char *const usual_types[] = {"q8_0", "q4_k_m", "q4_0",  "f16",
                                          "bf16", "f32",    "model", NULL};

typedef struct request {
    const char *repository, *folder;
    const char *const *types; /* in the order of preference, up to NULL */
    json_t *listing;
} request;

static bool matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* Where ".gguf" starts, or the numbers of a split model's file. NULL if the file holds no model. */
static const char *ending_of(const char *path) {
    if (!matches("*.gguf", path) || matches("*mmproj*", path)) return NULL;
    return matches("*-" DIGITS "-of-" DIGITS ".gguf", path) ? path + strlen(path) - SHARD_ENDING
                                                            : strrchr(path, '.');
}

/* Whether the file is, or starts, a model of that type. */
static bool opens_model(const char *path, const char *type) {
    const char *ending = ending_of(path);
    if (!ending || (*ending == '-' && strncmp(ending, "-00001", 6) != 0)) return false;
    if (!type) return true;
    const ptrdiff_t length = (ptrdiff_t)strlen(type), start = ending - path - length;
    return start >= 0 && strncasecmp(path + start, type, (size_t)length) == 0 &&
           (!start || strchr("-._/", path[start - 1]));
}

static char *find_in_cache(const request *r, DIR *folder) {
    for (const char *const *type = r->types; *type; type++) {
        rewinddir(folder);
        for (const struct dirent *entry; (entry = readdir(folder));)
            if (opens_model(entry->d_name, *type) &&
                ending_of(entry->d_name) == entry->d_name + strlen(*type))
                return format_text("%s/%s", r->folder, entry->d_name);
    }
    return NULL;
}

static int count_models(const request *r, const char *type, hub_file *first) {
    int count = 0;
    for (size_t i = 0; i < json_array_size(r->listing); i++) {
        hub_file file;
        if (read_entry(json_array_get(r->listing, i), &file) && opens_model(file.path, type) &&
            !count++)
            *first = file;
    }
    return count;
}

static char *take(const request *r, const hub_file *file, const char *stem, const char *ending) {
    char *path = format_text("%s/%s%s", r->folder, stem, ending);
    if (!path || download(r->repository, file, path)) return path;
    free(path);
    return NULL;
}

/* A split model's first file comes last, because it is the sign that the model is whole. */
static char *take_gguf(const request *r, const hub_file *first, const char *type) {
    const char *ending = ending_of(first->path);
    const size_t stem = (size_t)(ending - first->path);
    for (size_t i = 0; *ending == '-' && i < json_array_size(r->listing); i++) {
        hub_file file;
        if (!read_entry(json_array_get(r->listing, i), &file) || file.path == first->path ||
            strncmp(file.path, first->path, stem) != 0 ||
            ending_of(file.path) != file.path + stem || file.path[stem] != '-')
            continue;
        char *path = take(r, &file, type, file.path + stem);
        if (!path) return NULL;
        free(path);
    }
    return take(r, first, type, ending);
}

/* Takes the files that the converter reads: weights, or all the others. */
static bool take_sources(const request *r, bool wants_weights) {
    for (size_t i = 0; i < json_array_size(r->listing); i++) {
        hub_file file;
        if (!read_entry(json_array_get(r->listing, i), &file) ||
            !(wants_weights ? holds_weights(file.path) : holds_settings(file.path)))
            continue;
        char *path = take(r, &file, "source/", file.path);
        if (!path) return false;
        free(path);
    }
    return true;
}

static void remove_sources(const request *r) {
    for (size_t i = 0; i < json_array_size(r->listing); i++) {
        hub_file file;
        if (!read_entry(json_array_get(r->listing, i), &file) ||
            !(holds_weights(file.path) || holds_settings(file.path)))
            continue;
        char *path = format_text("%s/source/%s", r->folder, file.path);
        if (path) unlink(path);
        free(path);
    }
}

/* The settings come first, so that a model that would be refused costs no long download. */
static char *take_and_convert(const request *r) {
    fulmen_type type = FULMEN_Q8_0;
    if (!parse_stored_type("pull", "the type of a model to convert", r->types[0], &type))
        return NULL;
    char *inner = format_text("%s/source/" POOLING_FOLDER, r->repository),
         *pooling = inner ? cache_folder("models", inner) : NULL;
    char *source = format_text("%s/source", r->folder),
         *path = format_text("%s/%s.gguf", r->folder, r->types[0]);
    const bool done = pooling && source && path && take_sources(r, false) &&
                      convert_folder(source, type, NULL) && take_sources(r, true) &&
                      convert_folder(source, type, path);
    if (done) remove_sources(r), rmdir(pooling), rmdir(source);
    free(inner), free(pooling), free(source);
    if (!done) free(path);
    return done ? path : NULL;
}

static char *take_model(const request *r) {
    hub_file first;
    for (const char *const *type = r->types; *type; type++)
        if (count_models(r, *type, &first)) return take_gguf(r, &first, *type);
    const int count = count_models(r, NULL, &first);
    if (!count) return take_and_convert(r);
    if (count == 1 && r->types == usual_types) return take_gguf(r, &first, "model");
    report_error(
        "%s has no GGUF file of the type %s; after a colon, give the end of one of these names:",
        r->repository, r->types[0]);
    for (size_t i = 0; i < json_array_size(r->listing); i++)
        if (read_entry(json_array_get(r->listing, i), &first) && opens_model(first.path, NULL))
            fprintf(stderr, "  %.*s\n", (int)(ending_of(first.path) - first.path), first.path);
    return NULL;
}

/* The lock makes a second process wait, and then find what the first one fetched. */
static char *pull_into(request *r) {
    DIR *folder = opendir(r->folder);
    if (!folder) {
        report_error("cannot open %s: %s", r->folder, strerror(errno));
        return NULL;
    }
    flock(dirfd(folder), LOCK_EX);
    char *path = find_in_cache(r, folder);
    r->listing = path ? NULL : list_repository(r->repository);
    if (r->listing) path = take_model(r);
    json_decref(r->listing);
    closedir(folder);
    return path;
}

char *pull_model(const char *name) {
    char *repository = format_text("%s", name), *folder = NULL, *path = NULL;
    if (!repository) return NULL;
    char *type = strchr(repository, ':');
    if (type) *type++ = '\0';
    for (char *letter = type; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *slash = strchr(repository, '/');
    if (!slash || strchr(slash + 1, '/') || !is_plain_path(repository) ||
        (type && (!is_plain_path(type) || strchr(type, '/'))))
        report_error("'%s' is no name of a model; write OWNER/NAME or OWNER/NAME:TYPE", name);
    else
        folder = cache_folder("models", repository);
    const char *const given[] = {type, NULL};
    if (folder) path = pull_into(&(request){repository, folder, type ? given : usual_types, NULL});
    free(folder), free(repository);
    return path;
}

int pull_main(int argc, char **argv) {
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    const int option = next_option(argc, argv, ":h", options);
    if (option == '?') return EXIT_USAGE;
    if (option == 'h') return fputs(help, stdout), EXIT_SUCCESS;
    if (optind == argc) return report_usage("pull", "no model given");
    if (optind + 1 < argc)
        return report_usage("pull", "unexpected argument '%s'", argv[optind + 1]);
    char *path = pull_model(argv[optind]);
    if (!path) return EXIT_FAILURE;
    puts(path);
    free(path);
    return EXIT_SUCCESS;
}
