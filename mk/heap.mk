# What tests/crosscheck/clrmd.mjs reads snapshot files with.

$(BUILD)/snapshot_facts: $(BUILD)/sanitized/tests/crosscheck/lib/snapshot_facts.o \
		$$(patsubst $$(PERCENT).c,$(BUILD)/sanitized/$$(PERCENT).o,$$(TEST_LIBRARY_SOURCES)) $$(EMBEDDED)
	@$(CC) $(SANITIZE) -o $@ $^ -lcmocka $(LDLIBS)

# The fuzz target shares its image with the unit test.
$(BUILD)/fuzz/heap_image_fuzz: $(BUILD)/fuzz/tests/support/fake_heap.o
