/* Takes a file's tensors by name and shape. Small ones are copied at once, as floats. Matrices are
 * given their places in one block of memory, and are packed there later. */
#ifndef FM_LLM_TENSORS_H
#define FM_LLM_TENSORS_H

#include "gemm/packed.h"
#include "llm/engine.h"

#include <fulmen/gguf.h>

/* y = x·weights + bias. The weights may be several tensors side by side. Neighbours of one type are
 * packed as one part, so that they share one product, and one rounding of x. */
typedef struct fm_linear {
    fulmen_packed *parts; /* NULL if the model has no such product */
    int count;
    float *bias; /* or NULL */
} fm_linear;

/* A matrix that waits to be packed: into one part of each of `copies` products, from a column on.
 */
typedef struct fm_slot {
    struct fm_slot *next;
    const fulmen_gguf_tensor *tensor;
    fulmen_matrix view;
    fm_linear *linears; /* NULL for a tensor that was copied */
    int64_t copies, first_col;
    int part;
    bool is_looked_up; /* a row at a time, and in no product */
} fm_slot;

typedef struct fm_tensors {
    fulmen_precision precision;
    int64_t parameters, stored_bytes, packed_bytes;
    fm_slot *slots, **end_of_slots; /* their tensors and views last only while the file is open */
    struct fm_block *blocks;        /* which hold all but the packed weights */
} fm_tensors;

enum { FM_NO_LAYER = -1 };
typedef enum fm_presence { FM_OPTIONAL, FM_REQUIRED } fm_presence;

typedef struct fm_finder {
    const fulmen_gguf *file;
    fm_tensors *tensors;
    int64_t layer; /* whose "blk.N." goes before each name */
} fm_finder;

/* Zeros that last as long as the tensors; NULL after setting the error. */
void *fm_keep(fm_tensors *tensors, int64_t bytes);

/* These two take a name as its stem and its ending, such as ".weight". */
bool fm_has_tensor(const fm_finder *f, const char *stem, const char *ending);
fulmen_status fm_find_floats(const fm_finder *f, const char *stem, const char *ending,
                             fm_presence need, int64_t rows, int64_t cols, float **floats);

/* One of the tensors that lie side by side. A list of them ends with one that has no stem. */
typedef struct fm_piece_of_linear {
    const char *stem;
    int64_t outputs;
} fm_piece_of_linear;

#define PIECES(...) ((const fm_piece_of_linear[]){__VA_ARGS__, {0}})

/* Each tensor holds the weights of `copies` products, one after another, as those of experts do. */
fulmen_status fm_find_linears(const fm_finder *f, int64_t inputs, const fm_piece_of_linear *pieces,
                              int64_t copies, fm_linear *linears);

/* An embedding, in which a token is a column. */
fulmen_status fm_find_table(const fm_finder *f, const char *stem, int64_t tokens, int64_t width,
                            fm_linear *table);

/* Refuses any tensor that was not taken, but for those of the layers [first_idle, end_of_idle). */
fulmen_status fm_refuse_other_tensors(const fm_finder *f, int64_t first_idle, int64_t end_of_idle);

/* Gives each part its address, within `memory` of tensors->packed_bytes. */
void fm_place_tensors(const fm_tensors *tensors, char *memory);

void fm_free_tensors(fm_tensors *tensors);

#endif
