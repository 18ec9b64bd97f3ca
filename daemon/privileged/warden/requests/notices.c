/* Posting a notice. The server chooses among the configured addresses, and can name no other. */
#include "warden/requests.h"

#include <string.h>

#include "warden/http.h"

#define NOTICE_TIMEOUT_MS 10000

struct error *handle_notify(struct warden_context *context, const void *argument, void *result)
{
	const struct notice_order *order = argument;
	uint32_t status;

	if (order->webhook >= context->options->webhook_count)
		return error_new(ERROR_DENIED, "there is no such webhook");
	struct http_request request = {
		.url = context->options->webhooks[order->webhook],
		.headers = (const char *[]){ "Content-Type: application/json" },
		.header_count = 1,
		.body = (const uint8_t *)order->json,
		.body_size = strlen(order->json),
		.timeout_ms = NOTICE_TIMEOUT_MS,
	};
	TRY(http_send(context->options->server_user, &request, -1, &status));
	((struct request_number *)result)->value = status;
	return NULL;
}
