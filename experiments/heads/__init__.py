"""The heads compared with each other, and the default head without a tuned preset."""
