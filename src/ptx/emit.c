/* Finds the form of the opcode table that fits a call, and prints it. */
#include "ptx/module.h"
#include "ptx/opcodes.h"
#include "ptx/verbatim.h"

#include <inttypes.h>
#include <string.h>

typedef struct instruction {
    fulmen_ptx_value values[FM_PTX_MAX_VALUES]; /* the results, then the operands */
    int results, count;
    fulmen_ptx_type t, u, address; /* what a signature's T, U and A stand for */
} instruction;

static bool is_constant_in(const fulmen_ptx *ptx, fulmen_ptx_value x, int64_t low, int64_t high) {
    if (x.scope != FM_PTX_CONSTANT || !fm_ptx_is_in(ptx, x.type, FM_PTX_INTEGERS)) return false;
    if (x.type == FULMEN_PTX_U64 && x.bits > INT64_MAX) return false;
    return (int64_t)x.bits >= low && (int64_t)x.bits <= high;
}

/* A result of no type yet takes the one that it must have. */
static bool has_type(fulmen_ptx_value *x, fulmen_ptx_type type) {
    if (x->type == FULMEN_PTX_NONE) x->type = type;
    return x->type == type;
}

static bool binds(const fulmen_ptx *ptx, fulmen_ptx_value *x, fulmen_ptx_type *letter, int set) {
    if (*letter == FULMEN_PTX_NONE) *letter = x->type;
    if (*letter == FULMEN_PTX_NONE && (set & (set - 1)) == 0)
        *letter = (fulmen_ptx_type)__builtin_ctz((unsigned)set);
    return fm_ptx_is_in(ptx, *letter, set) && has_type(x, *letter);
}

static bool fits_letter(const fulmen_ptx *ptx, const fm_ptx_form *form, char letter,
                        instruction *call, fulmen_ptx_value *x) {
    switch (letter) {
    case 'T': return binds(ptx, x, &call->t, form->t);
    case 'U': return binds(ptx, x, &call->u, form->u);
    case 'A': return binds(ptx, x, &call->address, FM_PTX_ADDRESSES);
    case 'G': return has_type(x, FULMEN_PTX_GLOBAL);
    case 'S': return has_type(x, FULMEN_PTX_SHARED);
    case 'p': return has_type(x, FULMEN_PTX_PRED);
    case 'u': return has_type(x, FULMEN_PTX_U32);
    case 'f': return has_type(x, FULMEN_PTX_F32);
    case 'O': return is_constant_in(ptx, *x, INT32_MIN, INT32_MAX);
    case 'N': return is_constant_in(ptx, *x, 0, 63);
    case 'C': return is_constant_in(ptx, *x, 4, 4) || is_constant_in(ptx, *x, 8, 8);
    default: return is_constant_in(ptx, *x, 16, 16);
    }
}

/* If the form fits, this completes the call's types. */
static bool fits(const fulmen_ptx *ptx, const fm_ptx_form *form, instruction *call) {
    const char *letters = form->signature;
    if (strlen(letters) != (size_t)call->count + 1 || letters[call->results] != '=') return false;
    instruction trial = *call;
    for (int i = call->results; i < call->count; i++)
        if (!fits_letter(ptx, form, letters[i + 1], &trial, &trial.values[i])) return false;
    for (int i = 0; i < call->results; i++)
        if (!fits_letter(ptx, form, letters[i], &trial, &trial.values[i])) return false;
    *call = trial;
    return true;
}

static void refuse_types(fulmen_ptx *ptx, const char *label, const instruction *call) {
    fm_text lists[2] = {{0}, {0}};
    for (int i = 0; i < call->count; i++) {
        const fulmen_ptx_value x = call->values[i];
        fm_text *list = &lists[i < call->results];
        fm_text_printf(list, "%s%s", list->length ? ", " : "",
                       x.type ? fm_ptx_spelling(ptx, x.type)->label : "untyped");
        if (is_constant_in(ptx, x, INT64_MIN, INT64_MAX))
            fm_text_printf(list, " %" PRId64, (int64_t)x.bits);
    }
    FM_PTX_INVALID(ptx, "%s has no form that takes (%s) and gives (%s)", label,
                   fm_text_string(&lists[0]), fm_text_string(&lists[1]));
    fm_text_free(&lists[0]);
    fm_text_free(&lists[1]);
}

static bool check_result(fulmen_ptx *ptx, const char *label, const fulmen_ptx_value *results,
                         int index) {
    const fulmen_ptx_value x = results[index];
    if (x.scope == FM_PTX_UNSET)
        return ptx->kernel.guard.type == FULMEN_PTX_NONE ||
               FM_PTX_INVALID(ptx, "%s follows when, so a new register might stay unset", label);
    if (x.scope == FM_PTX_CONSTANT)
        return FM_PTX_INVALID(ptx, "%s cannot write to a constant; MOVE it into a register", label);
    for (int i = 0; i < index; i++)
        if (results[i].scope == x.scope && results[i].type == x.type && results[i].bits == x.bits)
            return FM_PTX_INVALID(ptx, "%s writes one register twice", label);
    return fm_ptx_check_value(ptx, label, x);
}

static bool gather(fulmen_ptx *ptx, const char *label, instruction *call,
                   const fulmen_ptx_value *results, int result_count,
                   const fulmen_ptx_value *operands, int operand_count) {
    if (result_count < 0 || operand_count < 0 || result_count > FM_PTX_MAX_VALUES - operand_count)
        return FM_PTX_INVALID(ptx, "%s has no form with %d results and %d operands", label,
                              result_count, operand_count);
    if ((result_count && !results) || (operand_count && !operands))
        return FM_PTX_INVALID(ptx, "the results or operands of %s are NULL", label);
    call->results = result_count;
    for (int i = 0; i < result_count; i++) {
        if (!check_result(ptx, label, results, i)) return false;
        call->values[call->count++] = results[i];
    }
    for (int i = 0; i < operand_count; i++) {
        if (!fm_ptx_check_value(ptx, label, operands[i])) return false;
        call->values[call->count++] = operands[i];
    }
    return true;
}

static const char *spell(const fulmen_ptx *ptx, const instruction *call, char letter) {
    const fm_ptx_kind *t = fm_ptx_spelling(ptx, call->t);
    switch (letter) {
    case 't': return t->name;
    case 'h': return t->held;
    case 'm': return t->stored;
    case 'b': return t->raw;
    case 'u': return fm_ptx_spelling(ptx, call->u)->name;
    default: return call->address == FULMEN_PTX_SHARED ? "shared" : "global";
    }
}

static void assign_registers(fulmen_ptx *ptx, const fm_ptx_form *form, instruction *call) {
    fulmen_ptx_value *x = call->values;
    for (const char *at = form->text; (at = strpbrk(at, "#@")); at++, x++) {
        if (x->scope == FM_PTX_UNSET) *x = fm_ptx_new_register(ptx, x->type);
        if (*at == '@') *x = fm_ptx_in_register(ptx, *x);
    }
}

/* `call` spells the text's types, if it has any. */
static void print(fulmen_ptx *ptx, const char *text, const fulmen_ptx_value *next,
                  const instruction *call) {
    fm_text *body = &ptx->kernel.body;
    fm_text_add(body, "\t");
    if (ptx->kernel.guard.type != FULMEN_PTX_NONE) {
        fm_text_add(body, "@");
        fm_ptx_print(ptx, ptx->kernel.guard);
        fm_text_add(body, " ");
        ptx->kernel.guard = fm_ptx_none;
    }
    for (const char *at = text; *at;) {
        const size_t plain = strcspn(at, "#@$");
        if (plain) {
            fm_text_append(body, at, plain);
            at += plain;
        } else if (*at++ == '$') {
            fm_text_add(body, spell(ptx, call, *at++));
        } else {
            fm_ptx_print(ptx, *next++);
        }
    }
    fm_text_add(body, ";\n");
}

/* The forms of one opcode are neighbours in the table. */
static const fm_ptx_form *first_form(fulmen_ptx *ptx, fulmen_ptx_opcode opcode) {
    for (int i = 0; i < fm_ptx_form_count; i++)
        if (fm_ptx_forms[i].opcode == opcode) return &fm_ptx_forms[i];
    FM_PTX_INVALID(ptx, "%d is not an opcode", (int)opcode);
    return NULL;
}

void fulmen_ptx_emit(fulmen_ptx *ptx, fulmen_ptx_opcode opcode, fulmen_ptx_value *results,
                     int result_count, const fulmen_ptx_value *operands, int operand_count) {
    const fm_ptx_form *form = first_form(ptx, opcode);
    if (!form) return;
    const char *label = form->label;
    instruction call = {0};
    if (!fm_ptx_in_kernel(ptx, label) ||
        !gather(ptx, label, &call, results, result_count, operands, operand_count))
        return;

    while (!fits(ptx, form, &call)) {
        if (++form == fm_ptx_forms + fm_ptx_form_count || form->opcode != opcode) {
            refuse_types(ptx, label, &call);
            return;
        }
    }
    if (!fm_ptx_require(ptx, label, form->sm, form->version)) return;
    assign_registers(ptx, form, &call);
    print(ptx, form->text, call.values, &call);
    for (int i = 0; i < result_count; i++)
        results[i] = call.values[i];
}

void fm_ptx_verbatim(fulmen_ptx *ptx, const char *text, fulmen_ptx_value *values, int count) {
    if (!fm_ptx_in_kernel(ptx, text)) return;
    for (int i = 0; i < count; i++) {
        if (values[i].scope == FM_PTX_UNSET) values[i] = fm_ptx_new_register(ptx, values[i].type);
        if (!fm_ptx_check_value(ptx, text, values[i])) return;
    }
    print(ptx, text, values, &(instruction){0});
}
