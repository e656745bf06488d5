/* Finding and opening a model's files, as other systems name and save them. */
#ifndef BAKE_IMPORT_FILES_H
#define BAKE_IMPORT_FILES_H

#include <assimp/cfileio.h>

/* What follows the last slash or backslash. */
const char *files_last_name(const char *path);
/* Turns each %NN into its byte: glTF's references are URIs. */
void files_decode_percents(char *text);

/* The path of the plain file that a model refers to, for free(); or NULL. */
char *files_find(const char *model_path, const char *reference);

/* For Assimp to read through. It gives text files in the one form that Assimp reads rightly. */
struct aiFileIO files_for_assimp(void);

#endif
