/* One thread of a stopped target, in terms that hold on every architecture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define THREAD_STATE_MAX_WORDS 96

struct thread_state {
	uint32_t tid;  /* in the target's own pid namespace; 0 if unknown */
	char name[16]; /* raw bytes, ending in NUL */
	bool is_server_gc;
	bool asleep; /* waiting in futex */
	uint64_t sp, fp, ip, tls;
	/* The general registers and, of a thread that was running, the halves of its vector registers. */
	uint32_t word_count;
	uint64_t words[THREAD_STATE_MAX_WORDS];
};
