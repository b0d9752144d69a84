#include "support/harness.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

bool test_quick(void) {
    return is_set("FULMEN_TEST_QUICK");
}

bool test_large(void) {
    return is_set("FULMEN_TEST_LARGE");
}

void skip_for_lack_of(const char *what) {
    print_message("this system has no %s\n", what);
    skip();
}

void *must_allocate(size_t bytes) {
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory) {
        perror("calloc");
        abort();
    }
    return memory;
}

static fulmen_kernel_info kernel_at(int index) {
    fulmen_kernel_info kernel = {.size = sizeof kernel};
    int registered = fulmen_kernel_count();
    if (index < registered) {
        assert_int_equal(fulmen_get_kernel(index, &kernel), FULMEN_OK);
        return kernel;
    }
    kernel.name = "reference";
    kernel.type = index == registered ? FULMEN_F32 : FULMEN_F64;
    kernel.supported = true;
    kernel.mr = kernel.nr = 2;
    return kernel;
}

int run_on_each_kernel(const struct CMUnitTest *tests, int count, kernel_set set) {
    const char *only = getenv("FULMEN_TEST_KERNEL");
    struct CMUnitTest *bound = must_allocate((size_t)count * sizeof *bound);
    int failures = 0, matches = 0;
    for (int i = 0; i < fulmen_kernel_count() + 2; i++) {
        fulmen_kernel_info kernel = kernel_at(i);
        if (only && *only && strcmp(only, kernel.name) != 0) continue;
        matches++;
        if (is_reference(&kernel) && set == REGISTERED) continue;
        print_message("Kernel %s, %s%s\n", kernel.name, kernel.type == FULMEN_F64 ? "f64" : "f32",
                      kernel.supported ? "" : ": skipped, as this CPU cannot run it");
        if (!kernel.supported) continue;
        for (int t = 0; t < count; t++) {
            bound[t] = tests[t];
            bound[t].initial_state = &kernel;
        }
        failures += _cmocka_run_group_tests(kernel.name, bound, (size_t)count, NULL, NULL);
    }
    free(bound);
    if (!matches) print_error("FULMEN_TEST_KERNEL names no kernel of this build\n");
    return failures || !matches;
}

bool is_reference(const fulmen_kernel_info *kernel) {
    return strcmp(kernel->name, "reference") == 0;
}

fulmen_kernel_info default_kernel(fulmen_type type) {
    for (int i = 0; i < fulmen_kernel_count(); i++) {
        fulmen_kernel_info kernel = kernel_at(i);
        if (kernel.is_default && kernel.type == type) return kernel;
    }
    print_error("type %d has no default kernel\n", (int)type);
    abort();
}

static bool in_name(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

bool mentions(const char *text, const char *word) {
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
        if ((at == text || !in_name(at[-1])) && !in_name(at[strlen(word)])) return true;
    return false;
}
