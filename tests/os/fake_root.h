/* A made-up tree in place of /proc and /sys, for one test at a time. */
#ifndef TESTS_OS_FAKE_ROOT_H
#define TESTS_OS_FAKE_ROOT_H

#include "support/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[64];

static inline int make_root(void **state) {
    (void)state;
    (void)snprintf(root, sizeof root, "/tmp/fulmen-root-XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static inline int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void put(const char *name, const char *text) {
    char path[256];
    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    (void)fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

#define IN_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

#endif
