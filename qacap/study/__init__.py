"""Blinded rating studies. Each subpackage is one stage in the life of a study."""
