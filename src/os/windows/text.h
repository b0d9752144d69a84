/* Between the library's UTF-8 and the UTF-16 of Windows. */
#ifndef FM_OS_WINDOWS_TEXT_H
#define FM_OS_WINDOWS_TEXT_H

#include <windows.h>

/* The caller frees the result. NULL on failure, with the cause in GetLastError. */
wchar_t *fm_widen(const char *text);

/* The same for a path, which is made absolute, and fit to be longer than MAX_PATH. */
wchar_t *fm_widen_path(const char *path);

/* The system's words for GetLastError. They last until this thread next calls this. */
const char *fm_windows_error(void);

#endif
