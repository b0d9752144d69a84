#include "gpu/wgpu/library.h"

#include "base/error.h"
#include "os/library.h"

/* Structs and enumerations change from one major version to the next. */
enum { MAJOR_VERSION = 27 };

fm_wgpu_functions fm_wgpu;

static fulmen_status check_version(void *library, const char *path) {
    if (!fm_bind_function(library, "wgpuGetVersion", &fm_wgpu.GetVersion))
        return FM_FAIL(FULMEN_UNAVAILABLE, "%s is not wgpu-native: it has no wgpuGetVersion",
                       fm_quote(path).text);
    uint32_t version = fm_wgpu.GetVersion();
    if (version >> 24 == MAJOR_VERSION) return FULMEN_OK;
    return FM_FAIL(FULMEN_UNAVAILABLE, "%s is wgpu-native %u.%u.%u, but Fulmen needs version %d",
                   fm_quote(path).text, version >> 24, version >> 16 & 255, version >> 8 & 255,
                   MAJOR_VERSION);
}

static fulmen_status bind_functions(void *library, const char *path) {
#define ROW(result, name, ...) {"wgpu" #name, &fm_wgpu.name},
    static const struct {
        const char *name;
        void *pointer;
    } functions[] = {FM_WGPU_FUNCTIONS(ROW)};
#undef ROW
    for (size_t i = 0; i < FM_COUNT(functions); i++)
        if (!fm_bind_function(library, functions[i].name, functions[i].pointer))
            return FM_FAIL(FULMEN_UNAVAILABLE, "%s has no %s", fm_quote(path).text,
                           functions[i].name);
    return FULMEN_OK;
}

fulmen_status fm_wgpu_load(void) {
    const char *named = fm_library_named_by("FULMEN_WGPU_LIBRARY"), *why = NULL;
    bool is_named = named && *named;
    const char *path = is_named ? named : FM_LIBRARY_FILE("wgpu_native");
    void *library = fm_open_library(path, &why);
    if (!library) {
        char reason[200];
        fm_wgpu_copy_text(reason, sizeof reason, (WGPUStringView){why, SIZE_MAX});
        if (is_named)
            return FM_FAIL(FULMEN_UNAVAILABLE, "FULMEN_WGPU_LIBRARY cannot be loaded: %s", reason);
        return FM_FAIL(FULMEN_UNAVAILABLE,
                       "install wgpu-native %d, or set FULMEN_WGPU_LIBRARY to its path: %s",
                       MAJOR_VERSION, reason);
    }
    fulmen_status status = check_version(library, path);
    return status == FULMEN_OK ? bind_functions(library, path) : status;
}

void fm_wgpu_copy_text(char *to, size_t size, WGPUStringView text) {
    size_t length = 0;
    bool after_gap = false;
    for (size_t i = 0; text.data && i < text.length && text.data[i] && length + 2 < size; i++) {
        unsigned char letter = (unsigned char)text.data[i];
        if (letter > ' ') {
            if (after_gap && length) to[length++] = ' ';
            to[length++] = (char)(letter <= '~' ? letter : '?');
        }
        after_gap = letter <= ' ';
    }
    to[length] = '\0';
}
