/*
 * The hooked functions, as X(symbol, hook, arguments, kind). Shared with thunks.S.
 *
 * A hook takes the module's row after its `arguments`, which are padded to 3, 5 or 6. A C function's hook
 * calls the function of that name; a C++ one's calls malloc itself, as the standard library's operator new
 * would. Those up to pvalloc are the ones that another malloc replaces.
 */
#pragma once

/* clang-format off */
#define TRACKER_FUNCTIONS(X) \
	X(malloc, malloc, 3, C) \
	X(calloc, calloc, 3, C) \
	X(realloc, realloc, 3, C) \
	X(reallocarray, reallocarray, 3, C) \
	X(free, free, 3, C) \
	X(memalign, memalign, 3, C) \
	X(aligned_alloc, aligned_alloc, 3, C) \
	X(posix_memalign, posix_memalign, 3, C) \
	X(valloc, valloc, 3, C) \
	X(pvalloc, pvalloc, 3, C) \
	X(strdup, strdup, 3, C) \
	X(strndup, strndup, 3, C) \
	X(mmap, mmap, 6, C) \
	X(mmap64, mmap64, 6, C) \
	X(mremap, mremap, 5, C) \
	X(munmap, munmap, 3, C) \
	X(mprotect, mprotect, 3, C) \
	X(dlclose, dlclose, 3, C) \
	X(dlsym, dlsym, 3, RUNTIME) \
	X(_Znwm, new, 3, CXX) \
	X(_Znam, new_array, 3, CXX) \
	X(_ZnwmRKSt9nothrow_t, new_nothrow, 3, CXX) \
	X(_ZnamRKSt9nothrow_t, new_array_nothrow, 3, CXX)
/* clang-format on */

#define TRACKER_THUNK_BYTES 16
#define TRACKER_THUNK_MODULES 512

#ifndef __ASSEMBLER__

#include <stdint.h>

#define FUNCTION_ID(symbol, hook, arguments, kind) FUNCTION_##hook,
enum function { TRACKER_FUNCTIONS(FUNCTION_ID) FUNCTION_COUNT };

/* What an unhooked import of each function holds; 0 if there is none to hook. */
extern uintptr_t functions_real[FUNCTION_COUNT];
extern const char functions_thunks[TRACKER_THUNK_MODULES][FUNCTION_COUNT][TRACKER_THUNK_BYTES];

#endif
