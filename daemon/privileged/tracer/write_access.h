/*
 * A fork leaves every page of its parent write-protected, even after the child has gone, so the target's next
 * full GC would fault on each. This takes those faults for it, on our time, with no thread stopped and no
 * byte written.
 */
#pragma once

#include "process/process.h"

/* Call it once the image has gone. Whatever it cannot do is left to the target. */
void write_access_restore(const struct process *process);
