# The tracker runs inside targets. It is built on its own, never with a sanitizer, and embedded in the binary.
# It is written for x86-64 with glibc 2.35 or later; elsewhere the embedded library is empty.

TRACKER := $(BUILD)/libheapwatch-tracker.so
TRACKER_SOURCES := $(wildcard collectors/unmanaged/tracker/*.[cS])
TRACKER_HEADERS := $(wildcard collectors/unmanaged/tracker/*.h) collectors/unmanaged/ledger.h
TRACKER_SUPPORTED = $(shell printf '\043include <dlfcn.h>\n\043if __x86_64__ && __GLIBC__ && __GLIBC_MINOR__ >= 35\nsupported\n\043endif\n' \
	| $(CC) -E -x c - | grep -x supported)

# nodelete: hooks must outlive any dlclose. now: its own call slots tell it the real functions.
# static-libgcc: an unwinder that shares no lock with the target's.
TRACKER_FLAGS := -O2 -flto -shared -fPIC -fplt -fvisibility=hidden -fno-builtin -fno-stack-protector \
	-U_FORTIFY_SOURCE -fasynchronous-unwind-tables -static-libgcc \
	-Wl,-z,nodelete,-z,now,-z,relro,-z,noexecstack,--exclude-libs,ALL,-soname,$(notdir $(TRACKER))

EMBEDDED += $(BUILD)/tracker.o

$(TRACKER): $(TRACKER_SOURCES) $(TRACKER_HEADERS) mk/tracker.mk
	@mkdir -p $(@D)
	$(if $(TRACKER_SUPPORTED),$(CC) $(LANGUAGE) $(WARNINGS) $(TRACKER_FLAGS) -o $@ $(TRACKER_SOURCES),: >$@)

$(BUILD)/tracker.o: collectors/unmanaged/embedded.S $(TRACKER)
	$(CC) -DTRACKER_FILE='"$(TRACKER)"' -c -o $@ $<
