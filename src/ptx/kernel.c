/* A kernel's name, parameters and declarations. */
#include "base/arith.h"
#include "base/error.h"
#include "ptx/module.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PARAM_BYTES = 4096, MAX_THREADS = 1024, MAX_BLOCKS = 32 };

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* PTX also lets a name start with % or $, but we keep those for the names that we make. */
static bool is_identifier(const char *name) {
    const size_t length = strspn(name, LETTERS "0123456789_$");
    return name[length] == '\0' && length <= FM_PTX_MAX_NAME &&
           (strspn(name, LETTERS) > 0 || (name[0] == '_' && length > 1));
}

/* In a list, each name has a space on either side. */
static bool is_listed(const char *list, const char *name) {
    char word[FM_PTX_MAX_NAME + 3];
    (void)snprintf(word, sizeof word, " %.*s ", FM_PTX_MAX_NAME, name);
    return strstr(list, word) != NULL;
}

static bool claim_name(fulmen_ptx *ptx, const char *what, const char *name, fm_text *taken) {
    if (!name) return FM_PTX_INVALID(ptx, "a %s's name is NULL", what);
    if (!is_identifier(name))
        return FM_PTX_INVALID(ptx,
                              "%s name %s is not a PTX identifier that starts with a letter or _ "
                              "and has at most %d characters",
                              what, fm_quote(name).text, FM_PTX_MAX_NAME);
    if (is_listed(fm_text_string(taken), name))
        return FM_PTX_INVALID(ptx, "there is already a %s named %s", what, fm_quote(name).text);
    fm_text_printf(taken, " %s ", name);
    return true;
}

/* ptxas refuses these or crashes on them, and its own routines start with two underscores. */
static bool is_reserved(const char *name) {
    return strncmp(name, "__", 2) == 0 ||
           is_listed(" smem WARP_SZ A7 function_name inlined_at ", name);
}

void fulmen_ptx_kernel(fulmen_ptx *ptx, const char *name) {
    if (!fm_ptx_is_sound(ptx)) return;
    if (ptx->depth > 0) {
        FM_PTX_INVALID(ptx, "it must end before the next kernel begins");
    } else if (claim_name(ptx, "kernel", name, &ptx->kernel_names)) {
        if (is_reserved(name))
            FM_PTX_INVALID(ptx, "kernel name %s is reserved", fm_quote(name).text);
        memcpy(ptx->kernel.name, name, strlen(name) + 1);
        fm_ptx_open_block(ptx, (fm_ptx_block){.kind = FM_PTX_IN_KERNEL});
    }
}

void fulmen_ptx_bounds(fulmen_ptx *ptx, int threads, int blocks) {
    if (!fm_ptx_in_kernel(ptx, "bounds")) return;
    if (threads < 1 || threads > MAX_THREADS) {
        FM_PTX_INVALID(ptx, "threads is %d, but must be 1 to %d", threads, MAX_THREADS);
    } else if (blocks < 1 || blocks > MAX_BLOCKS) {
        FM_PTX_INVALID(ptx, "blocks is %d, but must be 1 to %d", blocks, MAX_BLOCKS);
    } else {
        ptx->kernel.threads = threads;
        ptx->kernel.blocks = blocks;
    }
}

static bool declare_param(fulmen_ptx *ptx, const char *name, fulmen_ptx_type type) {
    const int allowed = FM_PTX_INTEGERS | FM_PTX_SET(F16) | FM_PTX_REALS | FM_PTX_VECTORS |
                        (FM_PTX_ADDRESSES & ~FM_PTX_SET(SHARED));
    const fm_ptx_kind *kind = fm_ptx_spelling(ptx, type);
    fm_ptx_kernel *kernel = &ptx->kernel;
    if (!claim_name(ptx, "parameter", name, &kernel->param_names)) return false;
    if (!fm_ptx_is_in(ptx, type, allowed))
        return FM_PTX_INVALID(ptx, "parameter %s cannot be %s", fm_quote(name).text, kind->label);
    kernel->param_bytes = (int)fm_align(kernel->param_bytes, kind->bytes) + kind->bytes;
    if (kernel->param_bytes > MAX_PARAM_BYTES)
        return FM_PTX_INVALID(ptx, "parameter %s ends at byte %d, past the limit of %d",
                              fm_quote(name).text, kernel->param_bytes, MAX_PARAM_BYTES);

    /* The prefix keeps the name clear of PTX's own, and of kernels': ptxas crashes on that. */
    fm_text_add(&kernel->params, kernel->params.length ? ",\n" : "\n");
    if (fm_ptx_is_in(ptx, type, FM_PTX_VECTORS))
        fm_text_printf(&kernel->params, "\t.param .align %d .b8 $param_%s[%d]", kind->bytes, name,
                       kind->bytes);
    else
        fm_text_printf(&kernel->params, "\t.param .%s $param_%s", kind->name, name);
    return true;
}

fulmen_ptx_value fulmen_ptx_param(fulmen_ptx *ptx, const char *name, fulmen_ptx_type type) {
    if (!fm_ptx_in_kernel(ptx, "param") || !declare_param(ptx, name, type)) return fm_ptx_none;
    const fm_ptx_kind *kind = fm_ptx_spelling(ptx, type);
    const fulmen_ptx_value x = fm_ptx_new_register(ptx, type);
    fm_text *body = &ptx->kernel.body;
    fm_text_printf(body, "\tld.param.%s %%%s%" PRIu64 ", [$param_%s];\n", kind->stored,
                   kind->prefix, x.bits, name);
    if (type == FULMEN_PTX_GLOBAL)
        fm_text_printf(body, "\tcvta.to.global.%s %%%s%" PRIu64 ", %%%s%" PRIu64 ";\n", kind->name,
                       kind->prefix, x.bits, kind->prefix, x.bits);
    return x;
}

static bool declare_shared(fulmen_ptx *ptx, int64_t bytes) {
    const int64_t limit = ptx->target->shared_kib * FM_KIB;
    if (ptx->kernel.shared_bytes) return FM_PTX_INVALID(ptx, "it already has shared memory");
    if (bytes < 1 || bytes > limit)
        return FM_PTX_INVALID(ptx,
                              "shared memory is %" PRId64 " bytes, but %s allows 1 to %" PRId64,
                              bytes, ptx->target->name, limit);
    ptx->kernel.shared_bytes = (int)bytes;
    ptx->has_dynamic_shared |= bytes > FM_PTX_STATIC_SHARED;
    return true;
}

fulmen_ptx_value fulmen_ptx_shared(fulmen_ptx *ptx, int64_t bytes) {
    if (!fm_ptx_in_kernel(ptx, "shared") || !declare_shared(ptx, bytes)) return fm_ptx_none;
    const fulmen_ptx_value address = fm_ptx_new_register(ptx, FULMEN_PTX_SHARED);
    fm_text_add(&ptx->kernel.body, "\tmov.u32 ");
    fm_ptx_print(ptx, address);
    fm_text_add(&ptx->kernel.body, ", smem;\n");
    return address;
}

void fm_ptx_finish_kernel(fulmen_ptx *ptx) {
    fm_ptx_kernel *kernel = &ptx->kernel;
    fm_text *out = &ptx->kernels;
    fm_text_printf(out, "\n.visible .entry %s(%s)\n", kernel->name,
                   fm_text_string(&kernel->params));
    if (kernel->threads)
        fm_text_printf(out, ".maxntid %d, 1, 1\n.minnctapersm %d\n", kernel->threads,
                       kernel->blocks);
    fm_text_add(out, "{\n");
    for (int i = 0; i < FM_PTX_KIND_COUNT; i++)
        if (kernel->registers[i])
            fm_text_printf(out, "\t.reg .%s %%%s<%" PRIu32 ">;\n", fm_ptx_kinds[i].held,
                           fm_ptx_kinds[i].prefix, kernel->registers[i]);
    if (kernel->shared_bytes > 0 && kernel->shared_bytes <= FM_PTX_STATIC_SHARED)
        fm_text_printf(out, "\t.shared .align 16 .b8 smem[%d];\n", kernel->shared_bytes);
    fm_text_add(out, "\n");
    fm_text_add(out, fm_text_string(&kernel->body));
    fm_text_add(out, "\tret;\n}\n");
    out->failed |= kernel->params.failed || kernel->param_names.failed || kernel->body.failed;
    fm_ptx_clear_kernel(kernel);
}

void fm_ptx_clear_kernel(fm_ptx_kernel *kernel) {
    fm_text_free(&kernel->params);
    fm_text_free(&kernel->param_names);
    fm_text_free(&kernel->body);
    *kernel = (fm_ptx_kernel){0};
}
