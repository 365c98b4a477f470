"""The kinds of noise. A new kind is a `NoiseKind`, and one line in `registry.py`."""
