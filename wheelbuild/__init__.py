"""Builds wheels whose kernels are already machine code. `docs/architecture.md` has the steps."""
