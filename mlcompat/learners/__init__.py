"""MATLAB's fit functions, by algorithm: each one's options, template and model classes."""
