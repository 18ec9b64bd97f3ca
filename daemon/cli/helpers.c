#include "cli/helpers.h"

#include "dump_reader/dump_reader.h"
#include "http_client/http_client.h"
#include "identifier/identifier.h"
#include "inspector/inspector.h"
#include "layout_reader/musl.h"
#include "layout_reader/serve.h"
#include "protocol/helpers.h"
#include "tracer/tracer.h"
#include "walker/walker_process.h"

static int layout_reader_main(void)
{
	return layout_reader_serve(HELPER_FD(0), CONFINE_LIBRARY_PATH);
}

const struct helper_entry helpers[] = {
	{ HELPER_TRACER, tracer_main, .keeps_privilege = true },
	{ HELPER_WALKER, walker_main, .profile = CONFINE_THREADED_PARSER },
	{ HELPER_LAYOUT_READER, layout_reader_main, .profile = CONFINE_PARSER, .loads_library = true,
	  .prepare = musl_prepare },
	{ HELPER_DUMP_READER, dump_reader_main, .profile = CONFINE_THREADED_PARSER },
	{ HELPER_INSPECTOR, inspector_main, .profile = CONFINE_PARSER },
	{ HELPER_IDENTIFIER, identifier_main, .profile = CONFINE_PARSER },
	{ HELPER_HTTP_CLIENT, http_client_main, .profile = CONFINE_NETWORK_CLIENT,
	  .prepare = http_client_prepare },
	{ 0 },
};
