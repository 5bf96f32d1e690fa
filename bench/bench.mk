# The benchmarks. docs/figures.md has their results, and docs/contributing.md describes them.

# Those of cost. Those of accuracy take much longer, and are run by name.
BENCHES = overhead openvswitch/cost openvswitch/share linux growth order-scaling race-scaling \
	run-time

bench: all | $(filter deps,$(MAKECMDGOALS))
	@$(NEEDS) verify bench
	@CC='$(CC)' BUILD='$(abspath $(BUILD))' bench/run $(BENCHES)

.PHONY: bench
