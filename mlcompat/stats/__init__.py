"""MATLAB's random stream and small statistics functions."""
