"""From photos, and models or a table of captions, to a frozen study."""
