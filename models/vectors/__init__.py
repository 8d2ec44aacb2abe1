"""This package provides SIMD arithmetic for the models' compiled evaluators."""
