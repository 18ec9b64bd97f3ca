#include "api/value.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/unknown.h"

json_t *value_number(uint64_t number)
{
	return number <= INT64_MAX ? json_integer((json_int_t)number) : json_null();
}

json_t *value_real(double real)
{
	return isfinite(real) ? json_real(real) : json_null();
}

json_t *value_text(const char *text)
{
	if (!text || !*text)
		return json_null();
	if (text_is_utf8(text))
		return json_string(text);

	_cleanup_buffer_ struct buffer valid = { 0 };
	text_append_utf8(&valid, text);
	return valid.failed ? NULL : json_string(valid.data);
}

json_t *value_contents(const char *text)
{
	_cleanup_buffer_ struct buffer whole = { 0 };
	if (!text)
		return json_null();
	text_append_with_nuls(&whole, text, "");
	return whole.failed ? NULL : json_stringn(buffer_text(&whole), whole.size);
}

json_t *value_address(uint64_t address)
{
	return is_known(address) ? json_sprintf("0x%" PRIx64, address) : json_null();
}

json_t *value_time(int64_t time)
{
	char text[CLOCK_TEXT_SIZE];
	return time ? json_string(clock_format(time, text)) : json_null();
}

json_t *value_id(const char *prefix, uint64_t number)
{
	return is_known(number) ? json_sprintf("%s%" PRIu64, prefix, number) : json_null();
}

void value_append(json_t **array, json_t *value)
{
	if (json_array_append_new(*array, value))
		json_decref(TAKE_PTR(*array));
}

void value_set(json_t **object, const char *name, json_t *value)
{
	if (json_object_set_new(*object, name, value))
		json_decref(TAKE_PTR(*object));
}
