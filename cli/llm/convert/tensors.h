/* Which GGUF tensor comes from which of a model's safetensors, and copying them a few rows at a
 * time. Failures are reported. */
#ifndef FULMEN_CLI_LLM_CONVERT_TENSORS_H
#define FULMEN_CLI_LLM_CONVERT_TENSORS_H

#include "llm/convert/safetensors.h"
#include "llm/convert/settings.h"

/* How the rows of a tensor are found among those of its source. */
typedef enum row_order {
    SAME_ROWS,
    PAIRED_ROWS, /* each head's two halves are interleaved, for a RoPE that turns neighbours */
    FIRST_HALF,  /* of each matrix, which holds the gates and then what they gate */
    SECOND_HALF
} row_order;

typedef struct planned_tensor {
    char name[64];
    source_tensor source;
    row_order order;
    int64_t period; /* the source's rows in a head, or in a matrix */
    fulmen_type type;
} planned_tensor;

typedef struct tensor_plan {
    planned_tensor *tensors; /* the caller frees them */
    size_t count;
} tensor_plan;

/* Lists the tensors in the header too. Refuses a model with any tensor that it has no place for. */
bool plan_tensors(header *h, safetensors *sources, const model_settings *settings, fulmen_type type,
                  tensor_plan *plan);

bool write_tensor(const planned_tensor *tensor, output *out);

#endif
