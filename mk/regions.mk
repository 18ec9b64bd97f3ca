# The region pass as a program of its own, for tests/bench/memory.mjs to time beside pmap.

REGION_PASS_SOURCES := $(filter $(addprefix collectors/,base/% model/% process/% regions/% unmanaged/reader.c),$(SOURCES))

$(BUILD)/bench/region_pass: $(patsubst %.c,$(BUILD)/release/%.o,tests/bench/lib/region_pass.c $(REGION_PASS_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(LINK) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# Two variants of the test programs: one with no shared libc, and a library that has only another allocator's name.

target-native: $(addprefix $(BUILD)/targets/native/,memory_shapes_static libjemalloc_namesake.so)

$(BUILD)/targets/native/memory_shapes_static: tests/targets/native/memory_shapes.c
	@mkdir -p $(@D)
	$(CC) $(NATIVE_FLAGS) -static -o $@ $<

$(BUILD)/targets/native/libjemalloc_namesake.so: $(BUILD)/targets/native/libtidy.so
	cp $< $@
