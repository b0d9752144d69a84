/* Files mapped for reading, and memory that no system has. */
#include "os/mapping.h"
#include "os/memory.h"
#include "support/harness.h"

#include <stdio.h>
#include <string.h>

static const char path[] = "mapped.bin";

static fm_mapping write_and_map(const char *bytes, size_t count) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
    fm_mapping mapping;
    assert_int_equal(fm_map_file(path, "the file", &mapping), FULMEN_OK);
    assert_int_equal(mapping.bytes, count);
    return mapping;
}

static void a_mapping_has_the_bytes_even_after_they_are_released(void **state) {
    (void)state;
    static const char bytes[] = "line\r\n\x1a\0end";
    const fm_mapping full = write_and_map(bytes, sizeof bytes);
    assert_int_equal((uintptr_t)full.data % 4096, 0);
    fm_release_pages(full.data, full.bytes);
    assert_memory_equal(full.data, bytes, sizeof bytes);
    fm_unmap_file(full);

    const fm_mapping empty = write_and_map("", 0);
    assert_null(empty.data);
    assert_true(empty.identity != full.identity);
    fm_unmap_file(empty);
    assert_int_equal(remove(path), 0);
}

static void a_refusal_names_the_file(void **state) {
    (void)state;
    fm_mapping mapping;
    assert_int_equal(fm_map_file("absent.bin", "the model", &mapping), FULMEN_IO_ERROR);
    assert_non_null(strstr(fulmen_last_error(), "cannot read the model: "));
    assert_int_equal(fm_map_file(".", "the model", &mapping), FULMEN_IO_ERROR);
    assert_true(mentions(fulmen_last_error(), "directory"));
}

/* Cut to the 32 bits of WebAssembly's size_t, this request would be a small one. */
static void a_size_is_never_cut_short(void **state) {
    (void)state;
    assert_null(fm_allocate((INT64_C(1) << 60) + 100));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mapping_has_the_bytes_even_after_they_are_released),
        cmocka_unit_test(a_refusal_names_the_file),
        cmocka_unit_test(a_size_is_never_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
