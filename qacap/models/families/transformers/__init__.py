"""Any Hugging Face vision-language model, adapted with peft. It needs no code of its own."""
