"""Errors, devices, randomness, progress, threads and compiled kernels. Any package may import any module here."""
