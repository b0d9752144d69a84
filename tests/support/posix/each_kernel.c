#include "support/blas_calls.h"
#include "support/harness.h"
#include "support/process.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_KERNELS = 64 };

/* Even this reads the environment, so a child does it, into memory that its parent shares. */
static void list_kernels(const void *shared) {
    fulmen_kernel_info *kernels = (fulmen_kernel_info *)shared;
    assert_true(fulmen_kernel_count() <= MOST_KERNELS);
    for (int i = 0; i < fulmen_kernel_count(); i++) {
        kernels[i].size = sizeof kernels[i];
        assert_int_equal(fulmen_get_kernel(i, &kernels[i]), FULMEN_OK);
    }
}

int count_failures_on_each_kernel(void (*body)(const void *), const void *argument) {
    const size_t bytes = MOST_KERNELS * sizeof(fulmen_kernel_info);
    fulmen_kernel_info *kernels =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(kernels != MAP_FAILED && child_succeeds(child_start(list_kernels, kernels)));
    int failures = 0;
    for (const fulmen_kernel_info *k = kernels; k < kernels + fulmen_kernel_count(); k++) {
        if (!k->supported) continue;
        assert_int_equal(setenv("FULMEN_KERNEL", k->name, 1), 0);
        if (child_succeeds(child_start(body, argument))) continue;
        print_error("with kernel %s\n", k->name);
        failures++;
    }
    assert_int_equal(unsetenv("FULMEN_KERNEL"), 0);
    munmap(kernels, bytes);
    return failures;
}
