#include "api/notices/payload.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"

void webhook_host(const char *url, char ret[NAME_SIZE])
{
	const char *host = strstr(url, "//") + 2;
	const char *at = memrchr(host, '@', strcspn(host, "/?#"));

	host = at ? at + 1 : host;
	snprintf(ret, NAME_SIZE, "%.*s",
		 (int)(*host == '[' ? strcspn(host, "]/?#") + 1 : strcspn(host, ":/?#")), host);
}

static const char *text_at(const json_t *notice, const char *part, const char *name)
{
	return json_string_value(json_object_get(part ? json_object_get(notice, part) : notice, name)) ?: "";
}

static void describe(const json_t *notice, struct buffer *out)
{
	const char *event = text_at(notice, NULL, "event"),
		   *severity = text_at(notice, "finding", "severity");
	bool ended = text_equal(event, "ended"), killed = text_equal(event, "oom_kill");

	buffer_printf(out, "%s: %s on %s",
		      killed				 ? "OOM kill"
		      : ended				 ? "Ended"
		      : text_equal(severity, "critical") ? "Critical"
							 : "Warning",
		      text_at(notice, "target", "name"), text_at(notice, NULL, "host"));
	if (*severity)
		buffer_printf(out, "\n%s%s", killed ? "Its last finding: " : "",
			      text_at(notice, "finding", "title"));
	if (*severity && !ended)
		buffer_printf(out, "\nRemedy: %s", text_at(notice, "finding", "remedy"));
}

/* With these three escaped, no text can mention anyone or hide a link. */
static json_t *for_slack(const char *text, const char *link)
{
	_cleanup_buffer_ struct buffer escaped = { 0 };

	for (; *text; text++)
		buffer_puts(&escaped, *text == '&'   ? "&amp;"
				      : *text == '<' ? "&lt;"
				      : *text == '>' ? "&gt;"
						     : (char[]){ *text, 0 });
	buffer_printf(&escaped, "\n%s", link);
	return escaped.failed ? NULL
			      : json_pack("{ss sb sb}", "text", buffer_text(&escaped), "mrkdwn", false,
					  "unfurl_links", false);
}

/* A TextRun, unlike a TextBlock, reads no Markdown. */
static json_t *for_teams(const char *text, const char *link)
{
	json_t *lines = json_array();

	for (size_t length; *text; text += length + (text[length] != '\0')) {
		length = strcspn(text, "\n");
		json_array_append_new(lines, json_pack("{ss s[{ss ss%}]}", "type", "RichTextBlock", "inlines",
						       "type", "TextRun", "text", text, length));
	}
	json_t *card = json_pack("{ss ss ss so s[{ss ss ss}]}", "$schema",
				 "http://adaptivecards.io/schemas/adaptive-card.json", "type", "AdaptiveCard",
				 "version", "1.2", "body", lines, "actions", "type", "Action.OpenUrl",
				 "title", "Open in heapwatch", "url", link);
	return json_pack("{ss s[{ss sn so}]}", "type", "message", "attachments", "contentType",
			 "application/vnd.microsoft.card.adaptive", "contentUrl", "content", card);
}

char *notice_payload(json_t *notice, const char *host)
{
	static const char *const teams_hosts[] = { "*.webhook.office.com", "*.logic.azure.com",
						   "*.powerplatform.com" };
	_cleanup_buffer_ struct buffer text = { 0 };
	bool is_teams = false;

	for (size_t i = 0; i < ARRAY_SIZE(teams_hosts); i++)
		is_teams |= text_glob(teams_hosts[i], host);
	describe(notice, &text);
	json_auto_t *payload =
		(is_teams ? for_teams : for_slack)(buffer_text(&text), text_at(notice, NULL, "link"));
	return text.failed || json_object_update(payload, notice) ? NULL : json_dumps(payload, JSON_COMPACT);
}
