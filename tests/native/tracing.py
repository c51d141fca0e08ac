class Traced:
    """Passes calls on to real kernels, and notes their names."""

    def __init__(self, kernels):
        self.kernels, self.calls, self.gathered = kernels, [], []

    def gather(self, strings, rows, *more):
        self.gathered.append(len(rows))
        return self.kernels.gather(strings, rows, *more)

    def __getattr__(self, name):
        self.calls.append(name)
        return getattr(self.kernels, name)
