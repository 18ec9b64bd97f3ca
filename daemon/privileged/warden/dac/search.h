/* One search for a DAC: what is wanted, and judging each file that might be it. */
#pragma once

#include "process/helper.h"
#include "protocol/identifier.h"
#include "warden/warden.h"

#define DAC_MAX_BYTES (64 * MIB)

struct search {
	const struct warden_options *options;
	uid_t target_user; /* whose files may serve, besides root's and our own */
	struct build wanted;
	struct arena arena;
	struct helper identifier;
	int socket;

	int found;	     /* a sealed copy, or -1 */
	bool found_trusted;  /* it may serve other targets too */
	const char *folder;  /* that it was found in, with its slash; or NULL */
	const char *setback; /* why the last file that came near was not taken, or NULL */
};

#define SEARCH_INIT(warden_options, user)                                                                    \
	((struct search){ .options = (warden_options), .target_user = (user), .socket = -1, .found = -1 })
void search_deinit(struct search *search);

/* These ask the identifier, and start it if need be. The answer lasts as long as the search. */
struct error *search_identify_runtime(struct search *search, const struct process *process);
struct error *search_identify_file(struct search *search, int fd, struct build *ret);

/* A DAC does not hold its runtime's build id, so something else must vouch for it. */
struct dac_evidence {
	const char *runtime_id; /* that of the runtime which it came with, or NULL */
	bool beside_runtime;	/* it lies beside the very file that the target runs */
};

/* Whether a DAC belongs to a runtime. */
bool dac_matches(const struct build *runtime, const struct build *dac, struct dac_evidence evidence);

/* Whether this file is the wanted one. One that cannot be read is not. */
bool search_wants(struct search *search, int fd, struct dac_evidence evidence);
/* The build id of a runtime's file, or NULL. Accepts -1. */
const char *search_runtime_id(struct search *search, int fd);

PRINTF_LIKE(2, 3) void search_note_setback(struct search *search, const char *format, ...);

/* Copies a regular file into memory that nobody can change. */
struct error *dac_seal_copy(int fd, int *ret);
/* An empty file in memory, and making it unchangeable once it is filled. */
struct error *dac_create_copy(int *ret);
struct error *dac_seal(int copy);

/* The places. Each sets `found`, or leaves it alone. */
struct error *search_folders(struct search *search);				/* folders.c */
struct error *search_symbol_server(struct search *search, uint32_t timeout_ms); /* symbol_server.c */
