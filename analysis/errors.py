"""The error that bad traces raise."""


class TraceError(ValueError):
    """Traces, labels or a trace file cannot be used (exit 2). The message says why."""
