#include "support/product.h"

#include "support/oracle.h"
#include "support/pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Finite, unlike the filler of inputs: arithmetic on a NaN may give back the same bits. */
enum { GAP_BYTE = 0x4b };

recipe plain_recipe(const fulmen_kernel_info *kernel, int64_t m, int64_t n, int64_t k) {
    recipe r = {.m = m, .n = n, .k = k, .alpha = 1, .seed = (uint64_t)(m * 1000003 + n * 1009 + k)};
    r.a_type = r.b_type = r.c_type = kernel->type;
    r.options = (fulmen_options){.size = sizeof r.options, .threads = 1, .kernel = kernel->name};
    return r;
}

product product_create(recipe r) {
    product p = {.recipe = r,
                 .a = operand_create(r.a_type, r.m, r.k, r.a, r.place),
                 .b = operand_create(r.b_type, r.k, r.n, r.b, r.place),
                 .c = operand_create(r.c_type, r.m, r.n, r.c, r.place),
                 .bias = operand_create(r.c_type, 1, r.n, (layout){0}, r.place),
                 .old_c = operand_create(r.c_type, r.m, r.n, (layout){0}, ON_HEAP)};
    uint64_t random = r.seed;
    matrix_randomize(&p.a.view, r.integers, &random);
    matrix_randomize(&p.b.view, r.integers, &random);
    matrix_randomize(&p.bias.view, r.integers, &random);
    if (r.beta != 0) matrix_randomize(&p.old_c.view, r.integers, &random);
    memset(p.c.memory, GAP_BYTE, p.c.bytes);
    return p;
}

void product_free(product *p) {
    operand_free(&p->a);
    operand_free(&p->b);
    operand_free(&p->c);
    operand_free(&p->bias);
    operand_free(&p->old_c);
}

static void print_view(const char *name, const fulmen_matrix *x) {
    print_error("  %s: %s at %p, strides %" PRId64 ", %" PRId64 "\n", name, type_name(x->type),
                x->data, x->row_stride, x->col_stride);
}

void product_print(const product *p) {
    const recipe *r = &p->recipe;
    const fulmen_options *o = &r->options;
    print_error("  m %" PRId64 ", n %" PRId64 ", k %" PRId64 ", alpha %g, beta %g, seed %" PRIu64
                ", integers %d, placement %d\n",
                r->m, r->n, r->k, r->alpha, r->beta, r->seed, r->integers, (int)r->place);
    print_error("  kernel %s, threads %d, mc %" PRId64 ", kc %" PRId64 ", nc %" PRId64
                ", prepacked %d, bias %d, activation %d\n",
                o->kernel ? o->kernel : "default", o->threads, o->mc, o->kc, o->nc,
                r->prepack || o->packed_b, r->bias, (int)o->activation);
    print_view("A", &p->a.view);
    print_view("B", &p->b.view);
    print_view("C", &p->c.view);
}

static bool reported(const product *p, bool passed) {
    if (!passed) product_print(p);
    return passed;
}

static const product *_Atomic running;

/* On return the access faults again, and ends the program. cmocka's own handler would jump out of
 * whichever thread faulted, and say nothing of the case. */
static void report_fault(int number) {
    const product *p = running;
    print_error("signal %d\n", number);
    if (p) product_print(p);
}

void product_reset(const product *p) {
    matrix_copy(&p->c.view, &p->old_c.view);
}

bool product_run(const product *p) {
    const recipe *r = &p->recipe;
    report_next_fault(report_fault);
    running = p;
    product_reset(p);

    fulmen_options options = r->options;
    fulmen_packed *packed = NULL;
    fulmen_status status = FULMEN_OK;
    if (r->prepack) {
        status = fulmen_pack(&p->b.view, &options, &packed);
        options.packed_b = packed;
    }
    if (options.packed_b) {
        options.kernel = NULL;
        options.kc = 0;
    }
    if (r->bias) options.bias = p->bias.view.data;
    if (status == FULMEN_OK)
        status = fulmen_matmul(r->alpha, &p->a.view, options.packed_b ? NULL : &p->b.view, r->beta,
                               &p->c.view, &options);
    fulmen_packed_free(packed);
    running = NULL;
    if (status != FULMEN_OK) print_error("status %d: %s\n", (int)status, fulmen_last_error());
    return reported(p, status == FULMEN_OK);
}

static bool gaps_untouched(const operand *c) {
    size_t size = type_size(c->view.type);
    if (c->bytes == (size_t)(c->view.rows * c->view.cols) * size) return true;
    unsigned char *copy = must_allocate(c->bytes);
    memcpy(copy, c->memory, c->bytes);
    for (int64_t i = 0; i < c->view.rows; i++)
        for (int64_t j = 0; j < c->view.cols; j++)
            memset(copy + ((unsigned char *)element_at(&c->view, i, j) - c->memory), GAP_BYTE,
                   size);
    size_t at = 0;
    while (at < c->bytes && copy[at] == GAP_BYTE)
        at++;
    free(copy);
    if (at < c->bytes) print_error("byte %zu, between the elements of C, was written\n", at);
    return at == c->bytes;
}

bool product_matches(const product *p) {
    const recipe *r = &p->recipe;
    oracle_call call = {.alpha = r->alpha,
                        .beta = r->beta,
                        .a = &p->a.view,
                        .b = &p->b.view,
                        .c = &p->old_c.view,
                        .bias = r->bias ? p->bias.view.data : NULL,
                        .activation = r->options.activation,
                        .exact = r->integers};
    return reported(p, oracle_accepts(&call, &p->c.view) && gaps_untouched(&p->c));
}

bool product_passes(const product *p) {
    return product_run(p) && product_matches(p);
}

bool product_gives(const product *p, const fulmen_matrix *same_bits) {
    return product_run(p) && reported(p, matrix_same_bits(&p->c.view, same_bits));
}

bool recipe_passes(recipe r) {
    product p = product_create(r);
    bool passed = product_passes(&p);
    product_free(&p);
    return passed;
}
