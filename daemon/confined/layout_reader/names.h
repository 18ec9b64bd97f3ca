/*
 * Names as C# writes them, built from metadata. The library's own call for type names loses every
 * character outside ASCII, cannot name emitted types, and crashes on some valid ones.
 * Results last until the next flush, and are NULL when the name cannot be found.
 */
#pragma once

#include "layout_reader/dac.h"

/* "System.Collections.Generic.List<Shop.Order>[]" */
const char *name_of_type(struct dac *dac, uint64_t method_table);

/* A module's IMetaDataImport, or NULL. Once it has been read, the module's names outlast its unloading. */
void *metadata_of(struct dac *dac, uint64_t module);

/* A property's hidden field has the property's name. */
const char *name_of_field(struct dac *dac, uint64_t module, uint32_t token);

/* As the compiler wrote it, without its type. */
const char *name_of_method(struct dac *dac, uint64_t module, uint32_t token);

/* The first lambda or local function of a closure's class. */
const char *name_of_first_lambda(struct dac *dac, uint64_t module, uint32_t type_token);
