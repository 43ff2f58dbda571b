"""The engine for every run over many items: inputs, the scheduler, the journal and outputs."""
