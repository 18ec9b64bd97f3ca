/* One entry point for each module row and function. It passes the row to the hook as an extra argument. */
#include "unmanaged/tracker/functions.h"

.macro enter hook, arguments
enter_\hook:
	.cfi_startproc
.if \arguments == 6
	push %r11
	.cfi_adjust_cfa_offset 8
	call hook_\hook
	pop %r11
	.cfi_adjust_cfa_offset -8
	ret
.elseif \arguments == 5
	mov %r11d, %r9d
	jmp hook_\hook
.else
	mov %r11d, %ecx
	jmp hook_\hook
.endif
	.cfi_endproc
.endm

.macro thunk hook
	endbr64
	mov $row, %r11d
	jmp enter_\hook
	.balign TRACKER_THUNK_BYTES
.endm

#define ENTER(symbol, hook, arguments, kind) enter hook, arguments;
#define THUNK(symbol, hook, arguments, kind) thunk hook;

	.text
	TRACKER_FUNCTIONS(ENTER)

	.globl functions_thunks
	.hidden functions_thunks
	.balign TRACKER_THUNK_BYTES
functions_thunks:
	.cfi_startproc
	.set row, 0
	.rept TRACKER_THUNK_MODULES
	TRACKER_FUNCTIONS(THUNK)
	.set row, row + 1
	.endr
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
