#include "support/symbols.h"

#include "support/harness.h"

void *find_our_routine(const char *name) {
    return find_routine_in(NULL, name);
}

void *find_routine_in(const char *path, const char *name) {
    (void)path, (void)name;
    skip_for_lack_of("shared libraries");
    return NULL;
}
