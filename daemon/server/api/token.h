/* Bearer tokens: their kinds, how they are made, and their files. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct error;

enum token_kind { TOKEN_ADMIN, TOKEN_READ, TOKEN_METRICS, TOKEN_VALUES, TOKEN_KINDS };

#define TOKEN_MIN_LENGTH 16
#define TOKEN_MAX_LENGTH 512
#define TOKEN_SIZE (TOKEN_MAX_LENGTH + 1)

/* "admin", "read", "metrics" or "values". */
const char *token_kind_name(enum token_kind kind);
/* "admin.token" and so on: its name in the state directory. */
const char *token_file_name(enum token_kind kind);

/* Reads a token file, ignoring a BOM and the space around the token. `path` is for messages. */
struct error *token_read(int fd, const char *path, char ret[TOKEN_SIZE]);

/*
 * Reads the token's file in the state directory. If there is none, it first writes a random token there, with
 * mode 0600. `directory` is for messages.
 */
struct error *token_read_or_create(int directory_fd, const char *directory, enum token_kind kind,
				   char ret[TOKEN_SIZE]);

/* Takes the same time wherever the two differ. */
bool token_equal(const char *a, const char *b);
