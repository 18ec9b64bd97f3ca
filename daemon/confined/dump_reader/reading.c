#include "dump_reader/reading.h"

#include "base/util.h"
#include "process/helper.h"

void reading_report(enum capture_phase phase, uint64_t done, uint64_t total)
{
	struct capture_news news = { .phase = phase,
				     .permille = total ? (uint32_t)(MIN(done, total) * 1000 / total) : 0 };
	/* If the worker has gone, SIGKILL is on its way. */
	error_destroy(message_send(HELPER_FD(0), DUMP_NEWS, &capture_news_record, &news));
}

struct error *reading_ask(enum dump_message kind, const struct record_type *type, const void *argument,
			  struct message *answer)
{
	return message_send(HELPER_FD(0), kind, type, argument)
		       ?: message_receive(HELPER_FD(0), MIB, -1, answer);
}
