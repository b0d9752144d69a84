/* Paths in UTF-8, of any length, for files and for libraries. */
#include "os/library.h"
#include "os/mapping.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

/* No legacy code page has all of these letters. */
#define NAME "\u00e9\u0416\u6a21\U0001F329"
#define WIDE_NAME L"\u00e9\u0416\u6a21\U0001F329"

static void write_file(const wchar_t *path, const char *text) {
    HANDLE file = CreateFileW(path, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    DWORD written = 0;
    assert_true(file != INVALID_HANDLE_VALUE);
    assert_true(WriteFile(file, text, (DWORD)strlen(text), &written, NULL) && CloseHandle(file));
}

static void assert_holds(const char *path, const char *text) {
    fm_mapping mapping;
    if (fm_map_file(path, "it", &mapping) != FULMEN_OK) fail_msg("%s", fulmen_last_error());
    assert_int_equal(mapping.bytes, strlen(text));
    if (*text) assert_memory_equal(mapping.data, text, mapping.bytes);
    fm_unmap_file(mapping);
}

static void a_file_with_a_name_beyond_ascii(void **state) {
    (void)state;
    write_file(WIDE_NAME, "weights");
    assert_holds(NAME, "weights");
    write_file(WIDE_NAME, "");
    assert_holds("./" NAME, "");
    assert_true(DeleteFileW(WIDE_NAME));
}

static void a_path_beyond_max_path(void **state) {
    (void)state;
    enum { LETTERS = 250 };
    char name[LETTERS + 1] = "";
    memset(name, 'n', LETTERS);
    wchar_t path[4 * MAX_PATH] = L"\\\\?\\";
    assert_true(GetCurrentDirectoryW(2 * MAX_PATH, path + wcslen(path)));
    wcscat(path, L"\\");
    wmemset(path + wcslen(path), L'n', LETTERS);
    write_file(path, "far");
    assert_holds(name, "far");
    assert_true(DeleteFileW(path));
}

static void assert_refused(const char *path, const char *word) {
    fm_mapping mapping = {0};
    assert_int_equal(fm_map_file(path, "it", &mapping), FULMEN_IO_ERROR);
    assert_null(mapping.data);
    if (!mentions(fulmen_last_error(), word)) fail_msg("%s", fulmen_last_error());
}

static void what_is_no_file_is_refused(void **state) {
    (void)state;
    assert_refused("absent", "read");
    assert_refused("", "read");
    assert_refused("not UTF-8: \xff", "read");
    assert_refused(".", "directory");
    assert_refused("NUL", "device");
}

static void a_library_that_a_variable_names(void **state) {
    (void)state;
    wchar_t original[MAX_PATH];
    assert_true(SearchPathW(NULL, L"libfulmen.dll", NULL, MAX_PATH, original, NULL));
    assert_true(CopyFileW(original, WIDE_NAME L".dll", FALSE));
    assert_int_equal(_wputenv(L"THE_LIBRARY=./" WIDE_NAME L".dll"), 0);
    const char *why = NULL, *(*version)(void) = NULL;
    assert_null(fm_library_named_by("NO_LIBRARY"));
    /* It lies in the current folder, which a bare name must not reach. */
    assert_null(fm_open_library(NAME ".dll", &why));
    assert_non_null(strstr(why, NAME ".dll: "));

    void *library = fm_open_library(fm_library_named_by("THE_LIBRARY"), &why);
    if (!library) fail_msg("%s", why);
    assert_false(fm_bind_function(library, "absent", (void *)&version));
    assert_true(fm_bind_function(library, "fulmen_version", (void *)&version));
    assert_string_equal(version(), FULMEN_VERSION);
    assert_true(FreeLibrary(library) && DeleteFileW(WIDE_NAME L".dll"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_with_a_name_beyond_ascii),
        cmocka_unit_test(a_path_beyond_max_path),
        cmocka_unit_test(what_is_no_file_is_refused),
        cmocka_unit_test(a_library_that_a_variable_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
