"""Embedded hierarchies: Law et al.'s study, and what we add to it."""
