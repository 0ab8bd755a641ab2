"""Side-by-side checks against MATLAB's results."""
