#include "llm/hub/folders.h"

#include "llm/failure.h"
#include "llm/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool make_folders(char *path) {
    for (char *end = path; *end;) {
        end += 1 + strcspn(end + 1, "/");
        const char kept = *end;
        *end = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return FAIL("cannot make the folder %s: %s", path, strerror(errno));
        *end = kept;
    }
    return true;
}

char *cache_folder(const char *kind, const char *name) {
    const char *chosen = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const bool is_chosen = chosen && *chosen;
    if (!is_chosen && (!home || !*home)) {
        report_error("there is no folder for a cache: set XDG_CACHE_HOME or HOME");
        return NULL;
    }
    char *path = format_text("%s%s/fulmen/%s/%s", is_chosen ? chosen : home,
                             is_chosen ? "" : "/.cache", kind, name);
    if (!path || make_folders(path)) return path;
    free(path);
    return NULL;
}

/* The cache mirrors the model's own path, so a model that is replaced takes its old place. */
char *pack_cache_path(const char *model_path, fulmen_precision precision) {
    char *whole = realpath(model_path, NULL);
    if (!whole) report_error("cannot open %s: %s", model_path, strerror(errno));
    char *folder = whole ? cache_folder("packed", whole + 1) : NULL;
    char *path = folder ? format_text("%s/%d.pack", folder, (int)precision) : NULL;
    free(whole), free(folder);
    return path;
}
