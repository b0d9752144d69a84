/* From a folder in Hugging Face's layout to a GGUF file. */
#ifndef FULMEN_CLI_LLM_CONVERT_CONVERT_H
#define FULMEN_CLI_LLM_CONVERT_CONVERT_H

#include "llm/convert/documents.h"
#include "llm/convert/safetensors.h"

/* The types that it can store. False after a usage error that calls the value `flag`. */
bool parse_stored_type(const char *command, const char *flag, const char *text, fulmen_type *type);

/* With no `path`, it only checks the settings and the vocabulary. False after reporting an error.
 */
bool convert_folder(const char *folder, fulmen_type type, const char *path);

#endif
