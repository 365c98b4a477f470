"""Where models run and how their frozen matrices are multiplied.

This is the only package that may call torch's private operators. Each is tried before it is used.
"""
