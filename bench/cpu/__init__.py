"""The suites that run on the host. Each module offers `cases(settings)`."""
