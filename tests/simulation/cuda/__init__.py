"""A CUDA device for a build of torch that has none. Its memory is the host's."""
