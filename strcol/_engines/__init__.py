"""The three engines. Each offers the few primitives in `base.Engine`."""
