#include "os/windows/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static wchar_t *allocate_text(size_t length) {
    wchar_t *text = calloc(length, sizeof *text);
    if (!text) SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return text;
}

wchar_t *fm_widen(const char *text) {
    const int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = length > 0 ? allocate_text((size_t)length) : NULL;
    if (wide) MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
    return wide;
}

/* A long path has to be in the verbatim form: "C:\a" becomes "\\?\C:\a", and "\\host\a" becomes
 * "\\?\UNC\host\a". `full` lies far enough into `text` to leave room for either prefix. */
static void spell_verbatim(wchar_t *text, const wchar_t *full) {
    const bool is_remote = full[0] == L'\\';
    const bool is_verbatim = is_remote && (full[2] == L'?' || full[2] == L'.');
    const wchar_t *prefix = L"";
    if (wcslen(full) >= MAX_PATH && !is_verbatim) {
        prefix = is_remote ? L"\\\\?\\UNC" : L"\\\\?\\";
        full += is_remote;
    }
    wmemmove(text + wcslen(prefix), full, wcslen(full) + 1);
    wmemcpy(text, prefix, wcslen(prefix));
}

wchar_t *fm_widen_path(const char *path) {
    enum { PREFIX_ROOM = 8, LONGEST_PATH = 32768 };
    wchar_t *given = fm_widen(path);
    wchar_t *text = given ? allocate_text(PREFIX_ROOM + LONGEST_PATH) : NULL;
    const DWORD length = text ? GetFullPathNameW(given, LONGEST_PATH, text + PREFIX_ROOM, NULL) : 0;
    const DWORD error = length ? ERROR_FILENAME_EXCED_RANGE : GetLastError();
    free(given);
    if (length && length < LONGEST_PATH) {
        spell_verbatim(text, text + PREFIX_ROOM);
        return text;
    }
    free(text);
    SetLastError(error);
    return NULL;
}

const char *fm_windows_error(void) {
    enum { LETTERS = 160, MOST_BYTES_A_LETTER = 3 };
    const DWORD error = GetLastError();
    static _Thread_local char text[LETTERS * MOST_BYTES_A_LETTER];
    wchar_t wide[LETTERS];
    const DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    if (!FormatMessageW(flags, NULL, error, 0, wide, LETTERS, NULL) ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, sizeof text, NULL, NULL))
        (void)snprintf(text, sizeof text, "error %lu of Windows", error);
    for (size_t end = strlen(text); end && strchr(" .\r\n", text[end - 1]); end--)
        text[end - 1] = 0;
    return text;
}
