"""The reference trainer: Law et al.'s softmax over sampled negatives, in torch."""
