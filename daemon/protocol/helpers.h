/* The names by which helpers are started. cli/helpers.c says what each runs, and with what rights. */
#pragma once

/* Its descriptors are the supervisor's socket and the walker's. */
#define HELPER_TRACER "tracer"
/* Its second descriptor is the output file. */
#define HELPER_WALKER "walker"
/* Its second descriptor is the DAC. */
#define HELPER_LAYOUT_READER "layout"
#define HELPER_INSPECTOR "inspector"
#define HELPER_IDENTIFIER "ident"
#define HELPER_HTTP_CLIENT "http"
#define HELPER_DUMP_READER "dump"
