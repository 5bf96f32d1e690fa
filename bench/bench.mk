# The benchmarks. docs/figures.md has their results, and docs/contributing.md describes them.

BENCHES = overhead growth order-scaling race-scaling run-time \
	$(addprefix openvswitch/,cost share mutate erasure races)

bench: all | $(filter deps,$(MAKECMDGOALS))
	@$(NEEDS) verify bench
	@CC='$(CC)' BUILD='$(abspath $(BUILD))' bench/run $(BENCHES)

.PHONY: bench
