/* Times one library's Fortran symbols for blas.py, on memory that all the contenders share.
 *
 * Usage: blas_worker LIBRARY MEMORY_FD
 * Each line of input is "SYMBOL SECONDS TO FROM BYTES ARGUMENT...". All but the first two are byte
 * offsets or counts in that memory; so many bytes are copied before each call, outside its time.
 * The answer is the seconds of one call, or 0 if the library lacks the symbol. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum { BATCHES = 5, MOST_ARGUMENTS = 15 };

typedef void *p;

typedef struct request {
    char *to, *from;
    size_t bytes;
    p arguments[MOST_ARGUMENTS]; /* those beyond the routine's own are 1, the length of a flag */
    union {
        void *address;
        void (*call)(p, p, p, p, p, p, p, p, p, p, p, p, p, p, p);
    } entry;
} request;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_calls(const request *r, long count) {
    const p *x = r->arguments;
    double start = now();
    for (; count > 0; count--) {
        if (r->bytes) {
            start -= now();
            memcpy(r->to, r->from, r->bytes);
            start += now();
        }
        r->entry.call(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11],
                      x[12], x[13], x[14]);
    }
    return now() - start;
}

static int compare(const void *x, const void *y) {
    return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

/* Finding the size of a batch is the warm-up. A call that outlasts the turn needs none. */
static double take_turn(const request *r, double seconds) {
    long count = 1;
    double took = time_calls(r, count), batches[BATCHES];
    if (took > 4 * seconds) return took;
    while (took < seconds / (2 * BATCHES))
        took = time_calls(r, count *= 2);
    int done = 0;
    for (const double end = now() + seconds; done < BATCHES && (!done || now() < end); done++)
        batches[done] = time_calls(r, count) / (double)count;
    qsort(batches, (size_t)done, sizeof *batches, compare);
    return batches[done / 2];
}

static int fail(const char *why) {
    fprintf(stderr, "blas_worker: %s\n", why);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc != 3) return fail("expected a library and a file descriptor");
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) return fail(dlerror());
    const int file = (int)strtol(argv[2], NULL, 10);
    struct stat status;
    if (fstat(file, &status) != 0) return fail("the shared memory is not open");
    char *memory = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_POPULATE, file, 0);
    if (memory == MAP_FAILED) return fail("cannot map the shared memory");

    for (char line[512]; fgets(line, sizeof line, stdin);) {
        request r;
        char *rest = line + strcspn(line, " ");
        *rest++ = 0;
        r.entry.address = dlsym(library, line);
        const double seconds = strtod(rest, &rest);
        r.to = memory + strtol(rest, &rest, 10);
        r.from = memory + strtol(rest, &rest, 10);
        r.bytes = strtoul(rest, &rest, 10);
        for (int i = 0; i < MOST_ARGUMENTS; i++)
            r.arguments[i] = *rest == ' ' ? memory + strtol(rest, &rest, 10) : (p)1;
        printf("%.6e\n", r.entry.address ? take_turn(&r, seconds) : 0);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
