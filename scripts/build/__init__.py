"""Scripts that rebuild the files that qacap ships."""
