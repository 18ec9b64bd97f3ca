#include "model/section.h"

#include "model/allocations.h"
#include "model/assemblies.h"
#include "model/capture.h"
#include "model/counts.h"
#include "model/findings.h"
#include "model/gc_activity.h"
#include "model/graph.h"
#include "model/heap.h"
#include "model/identity.h"
#include "model/loaded_classes.h"
#include "model/managed_threads.h"
#include "model/memory.h"
#include "model/regions.h"
#include "model/resources.h"
#include "model/retention.h"
#include "model/types.h"
#include "model/unmanaged.h"

const struct section_type *const section_types[] = {
	&capture_section,	&memory_section,
	&regions_section,	&modules_section,
	&resources_section,	&heap_section,
	&loh_fragments_section, &types_section,
	&graph_section,		&assemblies_section,
	&allocations_section,	&identity_section,
	&unmanaged_section,	&unmanaged_symbols_section,
	&retention_section,	&holdings_section,
	&findings_section,	&counts_section,
	&threads_section,	&loaded_classes_section,
	&gc_activity_section,	NULL,
};
