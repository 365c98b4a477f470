"""The kinds of noise. A new kind is a `NoiseKind`, and one line in `registry.py`.

OpenCV is imported inside the functions that use it, so that `qacap --help` does not wait for it.
"""
