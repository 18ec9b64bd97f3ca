/* What is posted for a notice. */
#pragma once

#include <jansson.h>

#include "store/store.h"

/* Without a user, a port or a path. */
void webhook_host(const char *url, char ret[NAME_SIZE]);

/*
 * The notice with a `text` as Slack takes it or, for a host of Microsoft Teams, with an Adaptive Card.
 * Neither reads a name as markup. NULL if memory runs out; else free() it.
 */
char *notice_payload(json_t *notice, const char *host);
