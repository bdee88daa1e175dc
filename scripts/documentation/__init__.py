"""The checks that scripts/check-docs.py runs."""
