"""The adaptive penalty: learn which terms a polynomial has, and how hard each is penalized.

docs/learned-terms.md gives the method and its reasons.
"""
