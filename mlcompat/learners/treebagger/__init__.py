"""``TreeBagger``: MATLAB's older random forest, which has methods and defaults of its own."""
