/* A module while it is being written. Instructions go straight to text: nothing is kept to rework.
 */
#ifndef FM_PTX_MODULE_H
#define FM_PTX_MODULE_H

#include "base/text.h"
#include "ptx/targets.h"
#include "ptx/types.h"

enum {
    FM_PTX_MAX_NESTING = 64,
    FM_PTX_MAX_NAME = 255,
    FM_PTX_STATIC_SHARED = 48 * 1024,
    FM_PTX_UNSET = 0, /* the scopes of values that are not registers */
    FM_PTX_CONSTANT = 1
};

typedef struct fm_ptx_block {
    enum { FM_PTX_IN_KERNEL, FM_PTX_IN_IF, FM_PTX_IN_ELSE, FM_PTX_IN_LOOP } kind;
    uint32_t scope; /* of the registers made in it; unique in the process */
    int label;
} fm_ptx_block;

typedef struct fm_ptx_kernel {
    char name[FM_PTX_MAX_NAME + 1];
    fm_text params, param_names, body;
    int param_bytes, shared_bytes, threads, blocks, labels;
    uint32_t registers[FM_PTX_KIND_COUNT];
    fulmen_ptx_value guard; /* of the next instruction, or NONE */
} fm_ptx_kernel;

struct fulmen_ptx {
    fulmen_status status;
    char message[400];

    const fm_ptx_target *target;
    int version, address_bits;
    bool version_is_fixed, has_dynamic_shared;
    fm_text kernels, kernel_names, output;

    fm_ptx_kernel kernel;
    fm_ptx_block open[1 + FM_PTX_MAX_NESTING];
    int depth; /* how many are open; 0 between kernels */
};

static const fulmen_ptx_value fm_ptx_none = {FULMEN_PTX_NONE, FM_PTX_UNSET, 0};

/* Like fulmen_ptx_create() with no options, but the version starts at the lowest. */
fulmen_ptx *fm_ptx_create_for_old_drivers(const char *target);

/* Records the error, if it is the first. Returns false. */
FM_COLD FM_PRINTF(3) bool fm_ptx_fail(fulmen_ptx *ptx, fulmen_status status, const char *format,
                                      ...);
#define FM_PTX_INVALID(ptx, ...) fm_ptx_fail(ptx, FULMEN_INVALID_ARGUMENT, __VA_ARGS__)

/* Each of these returns false after an error, its own or an earlier one. `what` names the call. */
bool fm_ptx_is_sound(const fulmen_ptx *ptx);
bool fm_ptx_in_kernel(fulmen_ptx *ptx, const char *what);
bool fm_ptx_require(fulmen_ptx *ptx, const char *what, int sm, int version);
bool fm_ptx_check_value(fulmen_ptx *ptx, const char *what, fulmen_ptx_value x);

/* Any number that is no type has the kind NONE. */
int fm_ptx_kind_of(const fulmen_ptx *ptx, fulmen_ptx_type type);
bool fm_ptx_is_in(const fulmen_ptx *ptx, fulmen_ptx_type type, int set);
const fm_ptx_kind *fm_ptx_spelling(const fulmen_ptx *ptx, fulmen_ptx_type type);

fulmen_ptx_value fm_ptx_new_register(fulmen_ptx *ptx, fulmen_ptx_type type);
/* x itself, or a new register that holds the constant x. */
fulmen_ptx_value fm_ptx_in_register(fulmen_ptx *ptx, fulmen_ptx_value x);
/* Appends the register's name or the constant to the kernel's body. */
void fm_ptx_print(fulmen_ptx *ptx, fulmen_ptx_value x);

void fm_ptx_open_block(fulmen_ptx *ptx, fm_ptx_block block);
void fm_ptx_finish_kernel(fulmen_ptx *ptx);
void fm_ptx_clear_kernel(fm_ptx_kernel *kernel);

#endif
