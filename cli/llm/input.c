#include "llm/input.h"

#include "report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* fulmen_tokenize() takes no more. It also ends the reading of an endless stream. */
enum { MOST_MIB = 512, FIRST_BYTES = 1 << 16 };

/* Returns 0, or the errno of a failure. Either way the caller frees *text. */
static int read_stream(FILE *stream, char **text, size_t *used) {
    const size_t most = (size_t)MOST_MIB << 20;
    for (size_t room = FIRST_BYTES; room <= most; room *= 2) {
        char *larger = realloc(*text, room + 1);
        if (!larger) return ENOMEM;
        *text = larger;
        *used += fread(larger + *used, 1, room + 1 - *used, stream);
        if (ferror(stream)) return errno ? errno : EIO;
        if (*used <= room) {
            larger[*used] = '\0';
            return 0;
        }
    }
    return EFBIG;
}

char *read_input(const char *path, int64_t *bytes) {
    const bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    FILE *stream = is_standard ? stdin : fopen(path, "rb");
    if (!stream) {
        report_error("cannot open %s: %s", name, strerror(errno));
        return NULL;
    }

    char *text = NULL;
    size_t used = 0;
    const int error = read_stream(stream, &text, &used);
    if (!is_standard) fclose(stream);
    if (error == 0) {
        *bytes = (int64_t)used;
        return text;
    }
    free(text);
    if (error == EFBIG) {
        report_error("%s holds more than %d MiB of text, which is the limit", name, MOST_MIB);
    } else {
        report_error("cannot read %s: %s", name, strerror(error));
    }
    return NULL;
}

bool clean_text(const char *name, char *text, size_t *bytes) {
    enum { BYTE_ORDER_MARK = 0xfeff };
    size_t kept = 0, line = 1;
    for (size_t at = 0; at < *bytes;) {
        int32_t code = 0;
        const utf8proc_ssize_t length =
            utf8proc_iterate((uint8_t *)text + at, (utf8proc_ssize_t)(*bytes - at), &code);
        /* UTF-16 without its mark would pass for ASCII and zeros. */
        if (length < 0 || code == 0) {
            report_error("%s is not UTF-8 text: line %zu has the byte 0x%02X; save it as UTF-8",
                         name, line, (uint8_t)text[at]);
            return false;
        }
        if ((at > 0 || code != BYTE_ORDER_MARK) && (code != '\r' || text[at + 1] != '\n')) {
            memmove(text + kept, text + at, (size_t)length);
            kept += (size_t)length;
        }
        at += (size_t)length, line += code == '\n';
    }
    text[ *bytes = kept] = '\0';
    return true;
}
