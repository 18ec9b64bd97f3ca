#include "api/token.h"

#include <fcntl.h>
#include <gnutls/crypto.h>
#include <string.h>
#include <sys/random.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/text.h"

#define RANDOM_BYTES 24
#define MAX_FILE_BYTES 4096

static const struct {
	const char *name, *file_name;
} kinds[TOKEN_KINDS] = {
	[TOKEN_ADMIN] = { "admin", "admin.token" },
	[TOKEN_READ] = { "read", "read.token" },
	[TOKEN_METRICS] = { "metrics", "metrics.token" },
	[TOKEN_VALUES] = { "values", "values.token" },
};

const char *token_kind_name(enum token_kind kind)
{
	return kinds[kind].name;
}

const char *token_file_name(enum token_kind kind)
{
	return kinds[kind].file_name;
}

/* Windows PowerShell's `>` writes UTF-16. */
static void decode(const struct buffer *file, struct buffer *out)
{
	const char *bytes = buffer_text(file);

	if (text_starts_with(bytes, "\xff\xfe"))
		text_from_utf16(out, bytes + 2, file->size - 2);
	else if (text_starts_with(bytes, "\xef\xbb\xbf"))
		buffer_append(out, bytes + 3, file->size - 3);
	else
		buffer_append(out, bytes, file->size);
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("\"'`", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/*
 * Taken whole, TOKEN=x or {"token":"x"} would lock out whoever sends x. An equals sign at the end is base64's
 * padding.
 */
static struct error *check_bare(const char *token, const char *path)
{
	const char *equals = strchr(token, '=');

	if (equals && equals[strspn(equals, "=")])
		return error_new(ERROR_INVALID, "%s looks like NAME=value: leave only the token in it", path);
	if (strpbrk(token, "\"'`") || text_glob("*token:*", token) || text_glob("bearer:*", token))
		return error_new(ERROR_INVALID, "%s has quotes or a label: leave only the token in it", path);
	return NULL;
}

struct error *token_read(int fd, const char *path, char ret[TOKEN_SIZE])
{
	_cleanup_buffer_ struct buffer file = { 0 };
	_cleanup_buffer_ struct buffer text = { 0 };

	TRY(error_wrap(io_read_all(fd, MAX_FILE_BYTES, &file), "reading the token in %s", path));
	decode(&file, &text);
	buffer_puts(&text, "\n");
	TRY(buffer_check(&text));

	bool is_text = strlen(text.data) == text.size;
	const char *token = unquote(text_trim(text.data));
	size_t length = strlen(token);
	for (size_t i = 0; i < length; i++)
		is_text &= (unsigned char)token[i] > ' ' && (unsigned char)token[i] < 0x7f;
	if (!is_text)
		return error_new(ERROR_INVALID, "%s must hold one token, in ASCII with no spaces", path);
	TRY(check_bare(token, path));
	if (length < TOKEN_MIN_LENGTH || length > TOKEN_MAX_LENGTH)
		return error_new(
			ERROR_INVALID,
			"the token in %s has %zu characters and needs %d to %d; `openssl rand -hex 24` "
			"makes one",
			path, length, TOKEN_MIN_LENGTH, TOKEN_MAX_LENGTH);
	memcpy(ret, token, length + 1);
	return NULL;
}

static struct error *write_random_token(int fd)
{
	_cleanup_buffer_ struct buffer line = { 0 };
	unsigned char random[RANDOM_BYTES];

	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return error_os(errno, "getting random bytes");
	for (size_t i = 0; i < sizeof(random); i++)
		buffer_printf(&line, "%02x", random[i]);
	buffer_puts(&line, "\n");
	TRY(buffer_check(&line));
	TRY(io_write_all(fd, line.data, line.size));
	return fsync(fd) ? error_os(errno, "syncing") : NULL;
}

/* Written under another name and then linked, so that it is never seen half written and never replaced. */
static struct error *create(int directory_fd, const char *name, const char *path)
{
	char draft[64];

	snprintf(draft, sizeof(draft), ".%s.%d", name, getpid());
	unlinkat(directory_fd, draft, 0);
	_cleanup_close_ int fd = openat(directory_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_os(errno, "creating %s", path);

	struct error *error = error_wrap(write_random_token(fd), "writing %s", path);
	if (!error && linkat(directory_fd, draft, directory_fd, name, 0) && errno != EEXIST &&
	    renameat(directory_fd, draft, directory_fd, name))
		error = error_os(errno, "creating %s", path);
	unlinkat(directory_fd, draft, 0);
	return error;
}

struct error *token_read_or_create(int directory_fd, const char *directory, enum token_kind kind,
				   char ret[TOKEN_SIZE])
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	const char *name = token_file_name(kind);
	_cleanup_buffer_ struct buffer path = { 0 };

	buffer_printf(&path, "%s/%s", directory, name);
	_cleanup_close_ int fd = openat(directory_fd, name, flags);
	if (fd < 0 && errno == ENOENT) {
		TRY(create(directory_fd, name, buffer_text(&path)));
		fd = openat(directory_fd, name, flags);
	}
	if (fd < 0)
		return error_os(errno, "opening %s", buffer_text(&path));
	return token_read(fd, buffer_text(&path), ret);
}

/* Hashed first, so that not even the length shows. */
bool token_equal(const char *a, const char *b)
{
	unsigned char digest_a[32], digest_b[32];

	return gnutls_hash_fast(GNUTLS_DIG_SHA256, a, strlen(a), digest_a) == 0 &&
	       gnutls_hash_fast(GNUTLS_DIG_SHA256, b, strlen(b), digest_b) == 0 &&
	       gnutls_memcmp(digest_a, digest_b, sizeof(digest_a)) == 0;
}
