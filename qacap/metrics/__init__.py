"""Caption scores that match pycocoevalcap's, with bootstrap intervals."""
