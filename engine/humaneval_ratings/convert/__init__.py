"""Turning other people's tables of votes into battles.jsonl and votes.jsonl. Start at `conversion`."""
