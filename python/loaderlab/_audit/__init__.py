"""The part of `loaderlab audit` that runs in the sandbox. It measures; lab/judge/inspect rules.

An exported script is made of the definitions that it needs from here (export.py). So names are
unique across these modules, and each takes from the others with `from .module import name`.
"""
