"""Odd text through every module. text.py says how; the recipes are in the files beside it."""
