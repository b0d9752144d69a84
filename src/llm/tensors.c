#include "llm/tensors.h"

#include "llm/allocate.h"

#include <stdio.h>

enum { NAME_BYTES = 64, BLOCK_BYTES = 64 << 10, MOST_PIECES = 4 };

typedef struct fm_block {
    struct fm_block *next;
    int64_t used, room;
} fm_block;

void *fm_keep(fm_tensors *t, int64_t bytes) {
    bytes = fm_align(bytes, FM_CACHE_LINE);
    if (!t->blocks || t->blocks->room - t->blocks->used < bytes) {
        const int64_t room = FM_CACHE_LINE + fm_max(bytes, BLOCK_BYTES);
        fm_block *block = fm_llm_allocate(room, true, "the layers");
        if (!block) return NULL;
        *block = (fm_block){t->blocks, FM_CACHE_LINE, room};
        t->blocks = block;
    }
    t->blocks->used += bytes;
    return (char *)t->blocks + t->blocks->used - bytes;
}

static const fulmen_gguf_tensor *look_up(const fm_finder *f, const char *stem, const char *ending,
                                         char name[NAME_BYTES]) {
    const int used =
        f->layer == FM_NO_LAYER ? 0 : snprintf(name, NAME_BYTES, "blk.%" PRId64 ".", f->layer);
    (void)snprintf(name + used, (size_t)(NAME_BYTES - used), "%s%s", stem, ending);
    return fulmen_gguf_find_tensor(f->file, name);
}

bool fm_has_tensor(const fm_finder *f, const char *stem, const char *ending) {
    char name[NAME_BYTES];
    return look_up(f, stem, ending, name);
}

static fulmen_status refuse_type(const fulmen_gguf_tensor *tensor) {
    return LLM_UNSUPPORTED("tensor %s has the type %s, which Fulmen does not implement there",
                           tensor->name, tensor->type_name);
}

/* Checks a tensor, and adds its slot to the list. */
static fulmen_status take(const fm_finder *f, const char *stem, const char *ending, int64_t rows,
                          int64_t cols, fm_slot **taken) {
    char name[NAME_BYTES];
    const fulmen_gguf_tensor *tensor = look_up(f, stem, ending, name);
    if (!tensor) return LLM_BAD_FILE("the model lacks the tensor %s", name);
    fulmen_matrix view;
    FM_TRY(fulmen_gguf_matrix(f->file, name, &view));
    if (view.rows != rows || view.cols != cols)
        return LLM_BAD_FILE("tensor %s is %" PRId64 "x%" PRId64
                            ", but the model's settings make it %" PRId64 "x%" PRId64,
                            name, view.rows, view.cols, rows, cols);
    if (fm_summed_as(view.type) != FULMEN_F32 || fm_is_integer(view.type))
        return refuse_type(tensor);
    fm_tensors *t = f->tensors;
    fm_slot *slot = *taken = fm_keep(t, sizeof *slot);
    if (!slot) return FULMEN_OUT_OF_MEMORY;
    *slot = (fm_slot){.tensor = tensor, .view = view};
    *(t->slots ? t->end_of_slots : &t->slots) = slot, t->end_of_slots = &slot->next;
    t->parameters += rows * cols, t->stored_bytes += tensor->bytes;
    return FULMEN_OK;
}

static fulmen_status copy_floats(const fm_slot *slot, float *floats, int64_t row_stride) {
    const fulmen_matrix *view = &slot->view;
    if (fm_is_quantized(view->type)) return refuse_type(slot->tensor);
    const ptrdiff_t size = fm_size_of(view->type), wide = sizeof *floats;
    const fm_operand to = {(char *)floats, row_stride * wide, wide, FULMEN_F32, 0},
                     from = {view->data, view->cols * size, size, view->type, 0};
    ENGINE.strided_kernel()->unit->copy(&to, &from, view->rows, view->cols);
    return FULMEN_OK;
}

fulmen_status fm_find_floats(const fm_finder *f, const char *stem, const char *ending,
                             fm_presence need, int64_t rows, int64_t cols, float **floats) {
    if (need == FM_OPTIONAL && !fm_has_tensor(f, stem, ending)) return FULMEN_OK;
    fm_slot *slot = NULL;
    FM_TRY(take(f, stem, ending, rows, cols, &slot));
    *floats = fm_keep(f->tensors, rows * cols * (int64_t)sizeof **floats);
    return *floats ? copy_floats(slot, *floats, cols) : FULMEN_OUT_OF_MEMORY;
}

/* A piece without a bias has zeros in its place. */
static fulmen_status find_biases(const fm_finder *f, const fm_piece_of_linear *pieces,
                                 int64_t outputs, int64_t copies, fm_linear *linears) {
    float *biases = NULL;
    for (int64_t first = 0; pieces->stem; first += pieces++->outputs) {
        if (!fm_has_tensor(f, pieces->stem, ".bias")) continue;
        fm_slot *slot = NULL;
        FM_TRY(take(f, pieces->stem, ".bias", copies, pieces->outputs, &slot));
        if (!biases) biases = fm_keep(f->tensors, copies * outputs * (int64_t)sizeof *biases);
        if (!biases) return FULMEN_OUT_OF_MEMORY;
        FM_TRY(copy_floats(slot, biases + first, outputs));
    }
    for (int64_t i = 0; biases && i < copies; i++)
        linears[i].bias = biases + i * outputs;
    return FULMEN_OK;
}

static int64_t bytes_of(const fulmen_packed *part) {
    const int64_t cols = fm_round_up(part->n, fm_max(part->panels.panel, 1));
    return fm_align(cols * part->panels.col, FM_CACHE_LINE);
}

/* Whether more columns could follow without moving these. A narrow matrix has narrower panels. */
static bool ends_with_a_panel(const fulmen_packed *part, fulmen_type type) {
    fulmen_packed wide;
    ENGINE.plan_packing(&wide, type, part->k, INT32_MAX, part->precision);
    return part->n % fm_max(wide.panels.panel, 1) == 0;
}

static fulmen_status find_weights(const fm_finder *f, int64_t inputs,
                                  const fm_piece_of_linear *pieces, int64_t copies,
                                  fm_linear *linears) {
    fm_tensors *t = f->tensors;
    fulmen_packed parts[MOST_PIECES] = {0}, *last = NULL;
    for (fulmen_type type = FULMEN_F32; pieces->stem; pieces++) {
        fm_slot *slot = NULL;
        FM_TRY(take(f, pieces->stem, ".weight", copies * pieces->outputs, inputs, &slot));
        const bool joins = last && slot->view.type == type && ends_with_a_panel(last, type);
        if (!joins) last = last ? last + 1 : parts;
        slot->first_col = joins ? last->n : 0, slot->part = (int)(last - parts);
        slot->linears = linears, slot->copies = copies, type = slot->view.type;
        ENGINE.plan_packing(last, type, inputs, slot->first_col + pieces->outputs, t->precision);
    }
    const int count = (int)(last - parts) + 1;
    fulmen_packed *kept = fm_keep(t, copies * count * (int64_t)sizeof *kept);
    if (!kept) return FULMEN_OUT_OF_MEMORY;
    for (int64_t i = 0; i < copies; i++) {
        linears[i] = (fm_linear){.parts = kept + i * count, .count = count};
        for (int part = 0; part < count; part++)
            linears[i].parts[part] = parts[part], t->packed_bytes += bytes_of(&parts[part]);
    }
    return FULMEN_OK;
}

fulmen_status fm_find_linears(const fm_finder *f, int64_t inputs, const fm_piece_of_linear *pieces,
                              int64_t copies, fm_linear *linears) {
    FM_TRY(find_weights(f, inputs, pieces, copies, linears));
    int64_t outputs = 0;
    for (int part = 0; part < linears->count; part++)
        outputs += linears->parts[part].n;
    return find_biases(f, pieces, outputs, copies, linears);
}

fulmen_status fm_find_table(const fm_finder *f, const char *stem, int64_t tokens, int64_t width,
                            fm_linear *table) {
    fm_slot **slot = f->tensors->slots ? f->tensors->end_of_slots : &f->tensors->slots;
    FM_TRY(find_weights(f, width, PIECES({stem, tokens}), 1, table));
    (*slot)->is_looked_up = true; // NOLINT(clang-analyzer-core.Null*): the call added it
    return FULMEN_OK;
}

static bool is_in_layers(const char *name, int64_t first, int64_t end) {
    for (; first < end; first++) {
        char start[NAME_BYTES];
        const int length = snprintf(start, sizeof start, "blk.%" PRId64 ".", first);
        if (strncmp(name, start, (size_t)length) == 0) return true;
    }
    return false;
}

fulmen_status fm_refuse_other_tensors(const fm_finder *f, int64_t first_idle, int64_t end_of_idle) {
    const fulmen_gguf_tensor *tensor = NULL;
    const fm_slot *first = f->tensors->slots;
    for (int64_t index = 0; (tensor = fulmen_gguf_tensor_at(f->file, index)); index++) {
        if (is_in_layers(tensor->name, first_idle, end_of_idle)) continue;
        const fm_slot *slot = first;
        while (slot && slot->tensor != tensor)
            slot = slot->next;
        if (!slot)
            return LLM_UNSUPPORTED("the model has the tensor %s, which Fulmen does not implement",
                                   QUOTED(tensor->name));
    }
    return FULMEN_OK;
}

/* A product's first slot stands for all of its parts. It has none if it failed to be found. */
static bool leads_a_product(const fm_slot *slot) {
    return slot->linears && slot->part == 0 && slot->first_col == 0;
}

void fm_place_tensors(const fm_tensors *t, char *memory) {
    for (const fm_slot *slot = t->slots; slot; slot = slot->next) {
        for (int64_t i = 0; leads_a_product(slot) && i < slot->copies; i++) {
            fulmen_packed *parts = slot->linears[i].parts;
            for (fulmen_packed *part = parts; part < parts + slot->linears[i].count; part++)
                part->panels.data = memory, memory += bytes_of(part);
        }
    }
}

void fm_free_tensors(fm_tensors *t) {
    for (const fm_slot *slot = t->slots; slot; slot = slot->next)
        for (int64_t i = 0; leads_a_product(slot) && i < slot->copies; i++)
            for (int part = 0; part < slot->linears[i].count; part++)
                ENGINE.drop_checksums(&slot->linears[i].parts[part]);
    while (t->blocks) {
        fm_block *next = t->blocks->next;
        ENGINE.free(t->blocks);
        t->blocks = next;
    }
}
