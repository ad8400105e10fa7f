"""Learn which products of factors a model has, and how hard each is penalized.

docs/features.md gives the method and its reasons.
"""
