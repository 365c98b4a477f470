watch("value", () => document.getElementById("choices")?.markIfStale?.());
