/* What is posted to a webhook, and when it is tried again. */
#include <string.h>

#include "api/notices/outbox.h"
#include "api/notices/payload.h"
#include "base/cleanup.h"
#include "support/test.h"

#define NAME "<!channel> & [x](y)"

static json_t *posted_to(const char *url)
{
	char host[NAME_SIZE];
	json_auto_t *notice = json_pack("{ss ss ss s{ss} sn}", "event", "oom_kill", "host", "a", "link",
					"https://l", "target", "name", NAME, "finding");
	webhook_host(url, host);
	_cleanup_free_ char *text = notice_payload(notice, host);
	return json_loads(text, 0, NULL);
}

static void names_stay_text(void **state)
{
	(void)state;
	const char *text, *type, *kind;
	json_auto_t *slack = posted_to("https://hooks.slack.com/services/a@x.logic.azure.com");
	assert_int_equal(json_unpack(slack, "{ss}", "text", &text), 0);
	assert_string_equal(text, "OOM kill: &lt;!channel&gt; &amp; [x](y) on a\nhttps://l");
	assert_true(json_is_false(json_object_get(slack, "mrkdwn")));

	json_auto_t *teams =
		posted_to("https://user:password@prod-1.westeurope.logic.azure.com:443/workflows?sig=1");
	assert_int_equal(json_unpack(teams, "{ss s[{s{s[{s[{ss ss}]}]}}]}", "type", &type, "attachments",
				     "content", "body", "inlines", "type", &kind, "text", &text),
			 0);
	assert_string_equal(type, "message");
	const char *schema, *content_type;
	assert_int_equal(json_unpack(teams, "{s[{ss sn s{ss}}]}", "attachments", "contentType", &content_type,
				     "contentUrl", "content", "$schema", &schema),
			 0);
	assert_string_equal(content_type, "application/vnd.microsoft.card.adaptive");
	assert_string_equal(schema, "http://adaptivecards.io/schemas/adaptive-card.json");
	assert_string_equal(kind, "TextRun");
	assert_string_equal(text, "OOM kill: " NAME " on a");
}

static void retries_and_the_queue_are_bounded(void **state)
{
	(void)state;
	json_auto_t *waiting = json_array();
	struct outbox outbox = { .waiting = waiting };
	for (int i = 0; i < OUTBOX_MAX_WAITING + 5; i++) {
		json_auto_t *notice = json_integer(i);
		outbox_add(&outbox, notice);
	}
	assert_int_equal(outbox.status.dropped, 5);
	unsigned attempts = 1;
	for (uint64_t now = 0; !outbox_settle(&outbox, 0, "refused", now);
	     now = outbox.retry_ms, attempts++) {
		assert_null(outbox_due(&outbox, now + 1999));
		assert_int_equal(json_integer_value(outbox_due(&outbox, now + 300000)), 0);
	}
	assert_int_equal(attempts, OUTBOX_MAX_ATTEMPTS);
	assert_int_equal(json_integer_value(outbox_due(&outbox, outbox.retry_ms)), 6);
	assert_false(outbox_settle(&outbox, 429, NULL, 0));
	assert_true(outbox_settle(&outbox, 404, NULL, 0));
	assert_true(outbox_settle(&outbox, 204, NULL, 0));
	assert_int_equal(outbox.status.sent, 1);
	assert_string_equal(outbox.status.last_error, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(retries_and_the_queue_are_bounded),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
