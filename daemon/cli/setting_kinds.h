/* How each kind of value is read from a flag or a line of the config file. */
#pragma once

#include "cli/settings.h"

struct setting_kind {
	/* `value` belongs to `arena`, and may be changed. */
	struct error *(*parse)(char *value, struct arena *arena, void *field);
	/* Leaves `out` empty if the field has no value. May be NULL. */
	void (*format)(const void *field, struct buffer *out);
};

extern const struct setting_kind a_switch, a_text, a_list, a_pid_list, a_name_list, a_size, a_size_or_off,
	a_room, a_duration, an_interval, a_pause, a_share, a_limit_trigger, a_method, a_recorder_list, a_url,
	a_webhook, a_format, an_instance_limit;
