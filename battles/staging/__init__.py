"""Changing many prompts or outputs at once, whole or not at all, without keeping SQLite's voters waiting.

`adding` writes new rows hidden, and shows them in one small commit. `deleting` does the reverse. `steps`
changes rows that are there already, in turns, once the whole of that work is on record. `finishing` ends
each of them, also after its process was killed.
"""
