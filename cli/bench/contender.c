#include "bench/contender.h"

#include "os/racing.h"

#include <fulmen/runtime.h>

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CBLAS_ROW_MAJOR = 101, CBLAS_COL_MAJOR, CBLAS_NO_TRANS = 111, CBLAS_TRANS };

typedef void cblas_sgemm_fn(int, int, int, int, int, int, float, const void *, int, const void *,
                            int, float, void *, int);
typedef void cblas_dgemm_fn(int, int, int, int, int, int, double, const void *, int, const void *,
                            int, double, void *, int);
typedef int dnnl_sgemm_fn(char, char, int64_t, int64_t, int64_t, float, const void *, int64_t,
                          const void *, int64_t, float, void *, int64_t);

static bool find_entry(runner *self, void *library, const char *name) {
    void *symbol = dlsym(library, name);
    memcpy(&self->entry, &symbol, sizeof symbol);
    return symbol != NULL;
}

static const char *load_rival(runner *self) {
    /* dlopen() looks for a bare name in the system's directories only. */
    char local[PATH_MAX];
    const char *path = self->who->library;
    if (!strchr(path, '/') && access(path, F_OK) == 0) {
        snprintf(local, sizeof local, "./%s", path);
        path = local;
    }
    /* Lazily, since another build may need names that the loaded libfulmen lacks. */
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) return dlerror();
    const char *why = NULL;
    if (dlsym(library, "fulmen_version")) library = fm_reopen_apart(library, path, &why);
    if (!library) return why;

    if (self->who->variant.type == FULMEN_F64) {
        self->entry_kind = ENTRY_CBLAS_DGEMM;
        return find_entry(self, library, "cblas_dgemm") ? NULL : "it has no cblas_dgemm";
    }
    /* oneDNN comes first: a build of it may link to a BLAS, whose symbols dlsym() would find. */
    self->entry_kind = ENTRY_DNNL_SGEMM;
    if (find_entry(self, library, "dnnl_sgemm")) return NULL;
    self->entry_kind = ENTRY_CBLAS_SGEMM;
    return find_entry(self, library, "cblas_sgemm") ? NULL : "it has no cblas_sgemm or dnnl_sgemm";
}

const char *runner_load(runner *self, const contender *who, int threads) {
    *self = (runner){.who = who, .threads = threads};
    if (who->library) return load_rival(self);

    fulmen_cpu_info cpu = {.size = sizeof cpu};
    if (fulmen_get_cpu(&cpu) != FULMEN_OK) return fulmen_last_error();
    self->options = (fulmen_options){.size = sizeof self->options,
                                     .threads = threads,
                                     .backend = who->variant.backend,
                                     .guard = who->variant.guard,
                                     .algorithm = who->variant.algorithm};
    self->default_options = cpu.threads == threads && !variant_needs_options(&who->variant);
    if (who->variant.profiled && fulmen_profiler_create(0, &self->options.profiler) != FULMEN_OK)
        return fulmen_last_error();
    return NULL;
}

static void free_packed(runner *self) {
    for (size_t i = 0; self->packed && i < self->set.b_copies; i++)
        fulmen_packed_free(self->packed[i]);
    free(self->packed);
    self->packed = NULL;
}

static const char *pack_copies(runner *self, const fulmen_matrix *b) {
    self->packed = calloc(self->set.b_copies, sizeof(fulmen_packed *));
    if (!self->packed) return "out of memory";
    for (size_t i = 0; i < self->set.b_copies; i++)
        if (fulmen_pack(b, &self->options, &self->packed[i]) != FULMEN_OK)
            return fulmen_last_error();
    self->options.kernel = NULL; /* a handle brings its own */
    return NULL;
}

/* A process faults on its first read of each shared page, which must not happen on the clock. */
static void touch_copies(const input_pair *inputs, size_t copies) {
    const volatile char *first = inputs->b.data;
    for (size_t i = 0; i < (copies - 1) * inputs->b_step; i += 4096)
        (void)first[i];
}

const char *runner_prepare(runner *self, const operand_set *set) {
    const fulmen_variant *variant = &self->who->variant;
    const input_pair *inputs = operands_inputs(set, variant->type);
    free_packed(self);
    self->set = *set;
    self->options.kernel = variant->kernel;
    self->options.packed_b = NULL;
    self->next_copy = set->b_copies - 1;
    if (variant->prepacked) {
        const char *failure = pack_copies(self, &inputs->b);
        if (failure) return failure;
    } else {
        touch_copies(inputs, set->b_copies);
    }
    return runner_repeat(self, 1);
}

static bool is_dense_f32(const fulmen_matrix *x) {
    return x && x->type == FULMEN_F32 && x->col_stride == 1 && x->row_stride == x->cols;
}

/* Through the entry that a user would pick: fulmen_gemm where it applies. */
static const char *repeat_fulmen(runner *self, const fulmen_matrix *a, const fulmen_matrix *b,
                                 int64_t count) {
    const fulmen_options *options = self->default_options ? NULL : &self->options;
    double beta = self->set.call.beta_one;
    if (self->packed) {
        self->options.packed_b = self->packed[self->next_copy];
        b = NULL;
    }
    const fulmen_matrix *c = &self->set.c;
    if (!options && beta == 0 && is_dense_f32(a) && is_dense_f32(b) && is_dense_f32(c)) {
        for (; count > 0; count--)
            if (fulmen_gemm(c->rows, c->cols, a->cols, a->data, b->data, c->data) != FULMEN_OK)
                return fulmen_last_error();
        return NULL;
    }
    for (; count > 0; count--)
        if (fulmen_matmul(1, a, b, beta, &self->set.c, options) != FULMEN_OK)
            return fulmen_last_error();
    return NULL;
}

static const char *repeat_cblas(const runner *self, const void *a, const void *b, int64_t count) {
    const operand_set *set = &self->set;
    int order = set->call.col_major ? CBLAS_COL_MAJOR : CBLAS_ROW_MAJOR;
    int trans_a = set->call.trans_a ? CBLAS_TRANS : CBLAS_NO_TRANS;
    int trans_b = set->call.trans_b ? CBLAS_TRANS : CBLAS_NO_TRANS;
    int m = (int)set->call.m, n = (int)set->call.n, k = (int)set->call.k;
    int lda = (int)set->lda, ldb = (int)set->ldb, ldc = (int)set->ldc;
    float beta = set->call.beta_one;
    void *c = set->c.data;
    if (self->entry_kind == ENTRY_CBLAS_DGEMM) {
        cblas_dgemm_fn *dgemm = (cblas_dgemm_fn *)self->entry;
        for (; count > 0; count--)
            dgemm(order, trans_a, trans_b, m, n, k, 1, a, lda, b, ldb, beta, c, ldc);
    } else {
        cblas_sgemm_fn *sgemm = (cblas_sgemm_fn *)self->entry;
        for (; count > 0; count--)
            sgemm(order, trans_a, trans_b, m, n, k, 1, a, lda, b, ldb, beta, c, ldc);
    }
    return NULL;
}

/* oneDNN is row-major only. A column-major A·B is the row-major B·A on the same memory. */
static const char *repeat_dnnl(const runner *self, const void *a, const void *b, int64_t count) {
    const operand_set *set = &self->set;
    const struct side {
        char trans;
        int64_t size, ld;
        const void *data;
    } sides[2] = {{set->call.trans_a ? 'T' : 'N', set->call.m, set->lda, a},
                  {set->call.trans_b ? 'T' : 'N', set->call.n, set->ldb, b}};
    struct side left = sides[set->call.col_major], right = sides[!set->call.col_major];
    dnnl_sgemm_fn *sgemm = (dnnl_sgemm_fn *)self->entry;
    float beta = set->call.beta_one;
    for (; count > 0; count--)
        if (sgemm(left.trans, right.trans, left.size, right.size, set->call.k, 1, left.data,
                  left.ld, right.data, right.ld, beta, set->c.data, set->ldc) != 0)
            return "dnnl_sgemm refused the call";
    return NULL;
}

static const char *repeat_on_copy(runner *self, int64_t count) {
    const input_pair *inputs = operands_inputs(&self->set, self->who->variant.type);
    fulmen_matrix b = inputs->b;
    b.data = (char *)b.data + self->next_copy * inputs->b_step;
    switch (self->entry_kind) {
    case ENTRY_FULMEN: return repeat_fulmen(self, &inputs->a, &b, count);
    case ENTRY_DNNL_SGEMM: return repeat_dnnl(self, inputs->a.data, b.data, count);
    default: return repeat_cblas(self, inputs->a.data, b.data, count);
    }
}

const char *runner_repeat(runner *self, int64_t count) {
    if (self->set.b_copies == 1) return repeat_on_copy(self, count);
    const char *failure = NULL;
    for (; count > 0 && !failure; count--) {
        failure = repeat_on_copy(self, 1);
        if (++self->next_copy == self->set.b_copies) self->next_copy = 0;
    }
    return failure;
}
