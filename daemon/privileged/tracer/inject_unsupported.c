/* Injection has been tested on x86-64 alone, so nowhere else is it tried. */
#include "tracer/inject.h"

#ifndef __x86_64__

struct error *inject_probe(const struct process *process)
{
	(void)process;
	return error_new(ERROR_UNSUPPORTED, "heapwatch injects system calls on x86-64 only");
}

struct error *injector_init(struct injector *injector, const struct process *process)
{
	*injector = (struct injector){ .process = process };
	return inject_probe(process);
}

bool inject_prefers(const struct tracee *a, const struct tracee *b)
{
	(void)a, (void)b;
	return false;
}

struct error *inject_clone(const struct injector *injector, struct tracee *thread, pid_t *ret_pid,
			   pid_t *ret_inner_pid)
{
	(void)thread, (void)ret_pid, (void)ret_inner_pid;
	return inject_probe(injector->process);
}

struct error *inject_close_descriptors(const struct injector *injector, struct tracee *child)
{
	(void)child;
	return inject_probe(injector->process);
}

struct error *inject_map_private(const struct injector *injector, struct tracee *child, uint64_t address,
				 uint64_t size)
{
	(void)child, (void)address, (void)size;
	return inject_probe(injector->process);
}

struct error *inject_release(const struct injector *injector, struct tracee *child, uint64_t address,
			     uint64_t size)
{
	(void)child, (void)address, (void)size;
	return inject_probe(injector->process);
}

struct error *inject_reap(const struct injector *injector, struct tracee *thread, pid_t inner_pid)
{
	(void)thread, (void)inner_pid;
	return inject_probe(injector->process);
}

struct error *inject_take_userfaultfd(const struct injector *injector, struct tracee *thread, int *ret)
{
	(void)thread, (void)ret;
	return inject_probe(injector->process);
}

#endif
