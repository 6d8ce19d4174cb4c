"""Match the stretches of a question to the data, and to the word lists."""
