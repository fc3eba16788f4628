"""The accelerator that needs only numpy, for sweeps under fixed policies."""
