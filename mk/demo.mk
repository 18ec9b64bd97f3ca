# make demo [LISTEN=address:port]: watches tests/targets/Shop until Ctrl-C. Each run starts afresh.

LISTEN ?= 127.0.0.1:7878
DEMO := $(BUILD)/demo

$(DEMO)/Shop.dll: $(wildcard tests/targets/Shop/*.cs) scripts/csc.sh
	scripts/csc.sh .tools/dotnet-sdk $@ $(filter %.cs,$^)

.PHONY: demo
demo:
	@scripts/setup.sh demo
	@echo '== Building, which takes a minute or two the first time'
	@$(PARALLEL_MAKE) -s all $(DEMO)/Shop.dll
	@exec scripts/demo.sh $(BUILD)/heapwatch $(DEMO)/Shop.dll '$(LISTEN)'
