/* The tokens and the TLS key pair, from their files. */
#pragma once

#include "api/api.h"
#include "cli/settings.h"
#include "warden_client/client.h"

/* Takes the URL and a token. What follows # stays in the browser, and so out of every log. */
#define SIGN_IN_LINK "%s/#token=%s"

enum { SECRET_TLS_CERTIFICATE = TOKEN_KINDS, SECRET_TLS_KEY, SECRET_COUNT };

/* Where each secret is: the tokens by their kind, and then the TLS files. One that is not in use is NULL. */
struct error *secrets_locate(const struct settings *settings, const char *state_path, struct arena *arena,
			     const char *ret[SECRET_COUNT]);

/* Writes the tokens that the state directory lacks, unless the settings name other files. */
struct error *secrets_create_tokens(const struct settings *settings, int state_fd, const char *state_path);

/* Opens the files through `warden`, or directly if that is NULL. */
struct error *secrets_read(const char *const paths[SECRET_COUNT], struct warden *warden, struct arena *arena,
			   struct api_secrets *ret);
