watch("value", () => element.querySelector("a")?.click());
