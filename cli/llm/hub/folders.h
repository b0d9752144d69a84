/* The command's cache: $XDG_CACHE_HOME/fulmen, or else ~/.cache/fulmen. A function makes the
 * folders that are missing, and returns a path that the caller frees, or NULL after reporting an
 * error. */
#ifndef FULMEN_CLI_LLM_HUB_FOLDERS_H
#define FULMEN_CLI_LLM_HUB_FOLDERS_H

#include <fulmen/gemm.h>

char *cache_folder(const char *kind, const char *name);

/* Where --pack-cache keeps that model's packed weights. */
char *pack_cache_path(const char *model_path, fulmen_precision precision);

#endif
