/* The tracker's library, as bytes. */
	.section .rodata
	.globl tracker_library, tracker_library_size
	.balign 8
tracker_library_size:
	.quad 1f - tracker_library
tracker_library:
	.incbin TRACKER_FILE
1:
	.section .note.GNU-stack, "", %progbits
