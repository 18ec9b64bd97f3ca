#include "api/notices/notifier.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/eventfd.h>

#include "api/notices/payload.h"
#include "api/notices/survey.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "store/fixed_text.h"
#include "store/service.h"
#include "store/state_file.h"
#include "warden_client/client.h"
#include "watch/ticker.h"

enum { SEND_TICK_MS = 250, SURVEY_EVERY_MS = 60000, LAST_CHANCE_MS = 2000 };

struct webhook {
	struct notifier *notifier;
	struct outbox outbox;
	struct ticker *sender;
};

struct notifier {
	struct notifier_options options;
	struct ticker *surveyor;
	int stop_fd;
	uint64_t surveyed_changes, next_survey_ms;

	pthread_mutex_t mutex;
	json_t *told;	 /* only the surveyor replaces it */
	json_t *waiting; /* each outbox's notices, by a hash of its URL */
	struct webhook webhooks[MAX_WEBHOOKS];
};

struct stored_notices {
	const char *json;
};

static const struct field stored_fields[] = { FIELD(struct stored_notices, json) };
static const struct record_type stored_record = RECORD_TYPE(struct stored_notices, stored_fields);
static const struct section_type notices_section = { .name = "notices", .record = &stored_record };

/* Under the lock. On a full disk, notices are still sent. */
static void save(struct notifier *notifier)
{
	json_auto_t *state = json_pack("{sO sO}", "told", notifier->told, "waiting", notifier->waiting);
	_cleanup_free_ char *text = json_dumps(state, JSON_COMPACT);

	if (text)
		log_failure(state_file_write(watch_store(notifier->options.watch), &notices_section,
					     &(struct stored_notices){ text }),
			    "saving the notices");
}

static json_t *load(struct store *store)
{
	_cleanup_arena_ struct arena arena = { 0 };
	const struct stored_notices *stored = NULL;

	log_failure(state_file_read(store, &notices_section, &arena, &stored), "reading the earlier notices");
	return stored ? json_loads(stored->json, 0, NULL) : NULL;
}

static json_t *told_copy(struct notifier *notifier)
{
	LOCK_SCOPE(&notifier->mutex);
	return json_deep_copy(notifier->told);
}

static struct error *survey(struct notifier *notifier)
{
	json_auto_t *told = told_copy(notifier), *notices = json_array();

	TRY_ALLOC(told && notices);
	TRY(notices_survey(&notifier->options, clock_wall_ms(), told, notices));
	LOCK_SCOPE(&notifier->mutex);
	if (!json_array_size(notices) && json_equal(told, notifier->told))
		return NULL;
	json_decref(TAKE(notifier->told, json_deep_copy(told) ?: json_incref(told)));
	for (size_t i = 0; i < json_array_size(notices); i++)
		for (size_t hook = 0; hook < notifier->options.webhook_count; hook++)
			outbox_add(&notifier->webhooks[hook].outbox, json_array_get(notices, i));
	save(notifier);
	return NULL;
}

static void survey_if_due(void *context)
{
	struct notifier *notifier = context;
	uint64_t changes = watch_changes(notifier->options.watch);

	if (TAKE(notifier->surveyed_changes, changes) == changes && now_ms() < notifier->next_survey_ms)
		return;
	notifier->next_survey_ms = now_ms() + SURVEY_EVERY_MS;
	log_failure(survey(notifier), "looking for notices to send");
}

static char *due_payload(struct webhook *webhook)
{
	LOCK_SCOPE(&webhook->notifier->mutex);
	json_t *notice = outbox_due(&webhook->outbox, now_ms());
	return notice ? notice_payload(notice, webhook->outbox.status.host) : NULL;
}

static void send_if_due(void *context)
{
	struct webhook *webhook = context;
	struct notifier *notifier = webhook->notifier;
	_cleanup_free_ char *payload = due_payload(webhook);
	struct request_number status = { 0 };

	if (!payload)
		return;
	struct warden_call call = {
		.request = &notify_request,
		.argument = &(struct notice_order){ (uint32_t)(webhook - notifier->webhooks), payload },
		.cancel_fd = &notifier->stop_fd,
		.result = &status
	};
	_cleanup_error_ struct error *error = warden_call(watch_warden(notifier->options.watch), &call);
	LOCK_SCOPE(&notifier->mutex);
	bool was_well = !*webhook->outbox.status.last_error;
	if (outbox_settle(&webhook->outbox, (uint32_t)status.value, error ? error->message : NULL, now_ms()))
		save(notifier);
	if (was_well && *webhook->outbox.status.last_error)
		log_warning("sending a notice to %s: %s", webhook->outbox.status.host,
			    webhook->outbox.status.last_error);
}

static json_t *member_or(const json_t *object, const char *name, json_t *empty)
{
	json_t *found = json_object_get(object, name);

	if (!found || !empty || json_typeof(found) != json_typeof(empty))
		return empty;
	json_decref(empty);
	return json_incref(found);
}

static struct error *restore(struct notifier *notifier)
{
	json_auto_t *state = load(watch_store(notifier->options.watch));

	TRY_ALLOC((notifier->told = member_or(state, "told", json_object())) &&
		  (notifier->waiting = json_object()));
	for (size_t i = 0; i < notifier->options.webhook_count; i++) {
		const char *url = notifier->options.webhooks[i];
		struct webhook *webhook = &notifier->webhooks[i];
		char key[24];

		snprintf(key, sizeof(key), "%016" PRIx64, lasting_hash(url, 0));
		*webhook = (struct webhook){ notifier,
					     .outbox.waiting = member_or(json_object_get(state, "waiting"),
									 key, json_array()) };
		webhook_host(url, webhook->outbox.status.host);
		TRY_ALLOC(!json_object_set_new(notifier->waiting, key, webhook->outbox.waiting));
	}
	return NULL;
}

struct error *notifier_start(const struct notifier_options *options, struct notifier **ret)
{
	if (!options->webhook_count)
		return NULL;
	struct notifier *notifier = *ret = malloc(sizeof(*notifier));
	TRY_ALLOC(notifier);
	*notifier = (struct notifier){ *options, .stop_fd = eventfd(0, EFD_CLOEXEC),
				       .mutex = PTHREAD_MUTEX_INITIALIZER };
	TRY(notifier->stop_fd < 0 ? error_os(errno, "starting the notifier") : restore(notifier));
	for (size_t i = 0; i < options->webhook_count; i++)
		TRY(ticker_start("webhook", SEND_TICK_MS, send_if_due, &notifier->webhooks[i],
				 &notifier->webhooks[i].sender));
	return ticker_start("notices", TICK_MS, survey_if_due, notifier, &notifier->surveyor);
}

static bool has_first_attempts(struct notifier *notifier)
{
	LOCK_SCOPE(&notifier->mutex);
	for (const struct webhook *webhook = notifier->webhooks;
	     webhook < notifier->webhooks + notifier->options.webhook_count; webhook++)
		if (!webhook->outbox.attempts && json_array_size(webhook->outbox.waiting))
			return true;
	return false;
}

static void finish(struct notifier *notifier)
{
	ticker_stop(TAKE_PTR(notifier->surveyor));
	survey_if_due(notifier);
	/* Under `run`, the OOM kill of the program may be the last thing that this daemon sees. */
	for (uint64_t until = now_ms() + LAST_CHANCE_MS; now_ms() < until && has_first_attempts(notifier);)
		clock_sleep_ms(SEND_TICK_MS / 5.0);
}

void notifier_destroy(struct notifier *notifier)
{
	if (!notifier)
		return;
	if (notifier->surveyor)
		finish(notifier);
	eventfd_write(notifier->stop_fd, 1);
	for (size_t i = 0; i < notifier->options.webhook_count; i++)
		ticker_stop(notifier->webhooks[i].sender);
	closep(&notifier->stop_fd);
	json_decref(notifier->told);
	json_decref(notifier->waiting);
	free(notifier);
}

size_t notifier_status(struct notifier *notifier, struct webhook_status ret[MAX_WEBHOOKS])
{
	if (!notifier)
		return 0;
	LOCK_SCOPE(&notifier->mutex);
	for (size_t i = 0; i < notifier->options.webhook_count; i++) {
		ret[i] = notifier->webhooks[i].outbox.status;
		ret[i].waiting = json_array_size(notifier->webhooks[i].outbox.waiting);
	}
	return notifier->options.webhook_count;
}
