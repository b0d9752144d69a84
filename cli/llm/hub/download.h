/* Requests to the hub: HF_ENDPOINT, or else Hugging Face. HF_TOKEN goes to that host alone. */
#ifndef FULMEN_CLI_LLM_HUB_DOWNLOAD_H
#define FULMEN_CLI_LLM_HUB_DOWNLOAD_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* An entry of a repository's listing, whose strings it borrows. */
typedef struct hub_file {
    const char *path, *hash;
    int64_t bytes;
    bool is_large; /* its hash is a SHA-256; any other file has the SHA-1 that Git gives it */
} hub_file;

/* The listing, as an array. NULL after reporting an error. */
json_t *list_repository(const char *repository);

/* False for a folder, and for an entry that lacks something or has a path that is not plain. */
bool read_entry(const json_t *entry, hub_file *file);

/* Whether each part between slashes is letters, digits and "._-", and starts with no dot. */
bool is_plain_path(const char *path);

/* Makes `target` that file, whole and checked, or reports why not. The bytes of a broken transfer
 * stay beside it, and the next call goes on from them. */
bool download(const char *repository, const hub_file *file, const char *target);

#endif
