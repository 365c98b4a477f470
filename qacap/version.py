"""Not read from the package's metadata, since a Space runs qacap without installing it."""

VERSION = "0.3.0"
