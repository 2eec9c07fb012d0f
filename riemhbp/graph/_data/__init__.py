"""Checking, splitting and preparing a graph's data."""
