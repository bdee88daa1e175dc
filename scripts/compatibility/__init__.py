"""The parts of scripts/released.py."""
