# make fuzz [ONLY=name] [FUZZ_SECONDS=20]: libFuzzer on each tests/fuzz/NAME_fuzz.c. Seeds are in
# tests/fuzz/seeds/NAME/, if there are any; what a run adds or finds stays in build/fuzz/.

FUZZ_SECONDS ?= 20
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/$(or $(ONLY),*)_fuzz.c))
# Warnings are for make lint to judge.
FUZZ_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1 -w

$(BUILD)/fuzz/%.o: %.c | check-libraries
	@mkdir -p $(@D)
	$(CCACHE) clang $(COMPILE) $(TEST_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/fuzz/%_fuzz: $(BUILD)/fuzz/tests/fuzz/%_fuzz.o \
		$(patsubst %.c,$(BUILD)/fuzz/%.o,$(filter-out $(MAIN),$(SOURCES))) $$(EMBEDDED)
	@clang $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(BUILD)/fuzz/%_fuzz
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$(BUILD)/fuzz/$*- \
		$(BUILD)/fuzz/corpus/$* $(wildcard tests/fuzz/seeds/$*) 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

.PHONY: fuzz
fuzz:
	scripts/setup.sh fuzz
	$(PARALLEL_MAKE) -s $(FUZZ_NAMES:%=fuzz-%)
