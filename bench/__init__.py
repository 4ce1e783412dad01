"""Times Holdfast beside its baselines. docs/performance.md has the method."""
