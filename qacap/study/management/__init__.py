"""What the operator can do to a running study, and to its raters."""
