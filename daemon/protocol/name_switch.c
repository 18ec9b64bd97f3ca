#include "protocol/name_switch.h"

#include "base/text.h"

bool glob_is_narrower(const char *narrow, const char *wide)
{
	return text_glob(wide, narrow) && !text_glob(narrow, wide);
}

static bool is_overruled(const struct name_switch *setting, const struct name_rule *rule, const char *name)
{
	for (size_t i = 0; i < setting->rule_count; i++) {
		const struct name_rule *other = &setting->rules[i];

		if (other->value != rule->value && text_glob(other->glob, name) &&
		    glob_is_narrower(other->glob, rule->glob))
			return true;
	}
	return false;
}

bool name_switch_get(const struct name_switch *setting, const char *name, bool safe)
{
	bool matched = false;

	for (size_t i = 0; i < setting->rule_count; i++) {
		const struct name_rule *rule = &setting->rules[i];

		if (!text_glob(rule->glob, name))
			continue;
		if (rule->value == safe && !is_overruled(setting, rule, name))
			return safe;
		matched = true;
	}
	return matched ? !safe : setting->by_default;
}

static bool is_ever(const struct name_switch *setting, bool value)
{
	for (size_t i = 0; i < setting->rule_count; i++)
		if (setting->rules[i].value == value)
			return true;
	return setting->by_default == value;
}

bool name_switch_is_always_on(const struct name_switch *setting)
{
	return !is_ever(setting, false);
}

bool name_switch_is_ever_on(const struct name_switch *setting)
{
	return is_ever(setting, true);
}
