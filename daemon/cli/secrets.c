#include "cli/secrets.h"

#include <fcntl.h>

#include "base/io.h"
#include "cli/state.h"

#define PEM_MAX_BYTES MIB

struct error *secrets_locate(const struct settings *settings, const char *state_path, struct arena *arena,
			     const char *ret[SECRET_COUNT])
{
	if (!settings->tls_certificate_file != !settings->tls_key_file)
		return error_new(ERROR_INVALID, "--tls-cert and --tls-key go together");
	for (int kind = 0; kind < TOKEN_KINDS; kind++) {
		const char *given = settings->token_files[kind];

		ret[kind] = given ? state_absolute_path(given, arena)
				  : arena_printf(arena, "%s/%s", state_path, token_file_name(kind));
		TRY_ALLOC(ret[kind]);
	}
	if (!name_switch_is_ever_on(&settings->allow_values))
		ret[TOKEN_VALUES] = NULL;
	ret[SECRET_TLS_CERTIFICATE] = settings->tls_certificate_file;
	ret[SECRET_TLS_KEY] = settings->tls_key_file;
	return NULL;
}

struct error *secrets_create_tokens(const struct settings *settings, int state_fd, const char *state_path)
{
	char token[TOKEN_SIZE];

	for (int kind = 0; kind < TOKEN_KINDS; kind++)
		if (!settings->token_files[kind] &&
		    (kind != TOKEN_VALUES || name_switch_is_ever_on(&settings->allow_values)))
			TRY(token_read_or_create(state_fd, state_path, kind, token));
	return NULL;
}

static struct error *open_secret(const char *path, struct warden *warden, int *ret)
{
	if (warden)
		return warden_open_secret(warden, path, ret);
	*ret = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	return *ret < 0 ? error_os(errno, "opening %s", path) : NULL;
}

static struct error *read_secret(const char *path, bool is_token, struct warden *warden, struct arena *arena,
				 const char **ret)
{
	_cleanup_buffer_ struct buffer pem = { 0 };
	_cleanup_close_ int fd = -1;
	char token[TOKEN_SIZE];

	TRY(open_secret(path, warden, &fd));
	TRY(is_token ? token_read(fd, path, token)
		     : error_wrap(io_read_all(fd, PEM_MAX_BYTES, &pem), "%s", path));
	TRY_ALLOC(*ret = arena_strdup(arena, is_token ? token : buffer_text(&pem)));
	return NULL;
}

struct error *secrets_read(const char *const paths[SECRET_COUNT], struct warden *warden, struct arena *arena,
			   struct api_secrets *ret)
{
	*ret = (struct api_secrets){ 0 };
	for (int kind = 0; kind < TOKEN_KINDS; kind++)
		TRY(paths[kind] ? read_secret(paths[kind], true, warden, arena, &ret->tokens[kind]) : NULL);
	if (!paths[SECRET_TLS_KEY])
		return NULL;
	TRY(read_secret(paths[SECRET_TLS_CERTIFICATE], false, warden, arena, &ret->tls_certificate));
	return read_secret(paths[SECRET_TLS_KEY], false, warden, arena, &ret->tls_key);
}
