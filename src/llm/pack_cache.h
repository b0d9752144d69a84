/* A file that holds a model's packed weights, so that later processes can map and share them. It is
 * only a cache: one that is stale, damaged or made by another build is passed over, and replaced.
 */
#ifndef FM_LLM_PACK_CACHE_H
#define FM_LLM_PACK_CACHE_H

#include "llm/model.h"

/* Places the tensors in the cache at `path`, if that is good. Otherwise they have no places. */
bool fm_map_pack_cache(const char *path, const fulmen_gguf *file, const fm_team *team,
                       fulmen_model *model);

/* Writes model->memory there, whole or not at all. A failure is one of the model's warnings. */
bool fm_write_pack_cache(const char *path, const fulmen_gguf *file, const fm_team *team,
                         fulmen_model *model);

#endif
