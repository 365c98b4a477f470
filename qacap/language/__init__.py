"""What qacap knows of English: its words, and the names and numbers in a sentence."""
