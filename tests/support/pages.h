/* Memory that faults when it is touched, except where a test allows it. WebAssembly cannot protect
 * memory, so there nothing faults. */
#ifndef TESTS_SUPPORT_PAGES_H
#define TESTS_SUPPORT_PAGES_H

#include <stdbool.h>
#include <stddef.h>

size_t page_size(void);

/* Addresses that have no memory behind them yet; NULL on failure. */
void *reserve_pages(size_t bytes);
void release_pages(void *start, size_t bytes);

/* `start` is that of a page. */
bool allow_pages(void *start, size_t bytes);
bool forbid_pages(void *start, size_t bytes);

/* Has `report` called at the next fault, which then ends the program. */
void report_next_fault(void (*report)(int signal));

#endif
