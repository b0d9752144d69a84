/* Large blocks of memory, straight from the system. */
#ifndef FM_OS_PAGES_H
#define FM_OS_PAGES_H

#include "base/arith.h"

#include <stddef.h>

#define FM_HUGE_PAGE (2 * FM_MIB)

/* NULL on failure. The block is in huge pages where the system grants them to any process. */
void *fm_map_pages(size_t bytes);
void fm_unmap_pages(void *memory, size_t bytes);

#endif
