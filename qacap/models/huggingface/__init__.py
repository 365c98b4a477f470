"""Any Hugging Face image-to-text model, run by transformers itself, which is imported on use."""
